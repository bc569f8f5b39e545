package mutate

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/update"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// credits tells which entries of a joint trial are behind a change or a failure, by a template's ID.
type credits struct {
	// adding lists the entries that bring a template in. Several do if it is a parent that they share.
	adding map[uint64][]*catalog.Entry
	// replacing lists the entries that take the place of a template.
	replacing map[uint64][]*catalog.Entry
}

func newCredits(actual *pass, entries []*catalog.Entry, unmatched sets.Set[*catalog.Entry]) credits {
	// inForce has the templates that apply anyway, each with the containers that are exempt from it.
	inForce := map[uint64][]string{}
	for _, s := range slices.Concat(actual.plan.merges, actual.plan.overrides) {
		inForce[s.template.ID] = actual.plan.exempt[s.template]
	}
	c := credits{adding: map[uint64][]*catalog.Entry{}, replacing: map[uint64][]*catalog.Entry{}}
	for _, entry := range entries {
		for _, part := range slices.Concat(entry.Merges, entry.Overrides) {
			if id := part.Template.ID; part.Replaced || unmatched.Has(entry) {
				c.replacing[id] = appendUnlessLast(c.replacing[id], entry)
			} else if exempt, applies := inForce[id]; !applies || len(catalog.ExemptInBoth(exempt, part.Exempt)) < len(exempt) {
				c.adding[id] = appendUnlessLast(c.adding[id], entry)
			}
		}
	}
	return c
}

// appendUnlessLast adds an entry once, although a template is usually two of its parts.
func appendUnlessLast(entries []*catalog.Entry, entry *catalog.Entry) []*catalog.Entry {
	if len(entries) > 0 && entries[len(entries)-1] == entry {
		return entries
	}
	return append(entries, entry)
}

// failuresOf returns the first failure of each entry that has one in a joint trial's error.
func (c credits) failuresOf(err error) map[*catalog.Entry]error {
	first, ok := errors.AsType[*failure](err)
	if !ok {
		return nil
	}
	failures := map[*catalog.Entry]error{}
	for _, failed := range slices.Backward(first.withOthers()) {
		templates := failed.responsible
		if failed.template != nil {
			templates = []*compile.Template{failed.template}
		}
		for _, template := range templates {
			for _, entry := range c.adding[template.ID] {
				failures[entry] = failed
			}
		}
	}
	return failures
}

// findingsOf returns the fields that each entry has changed in a joint trial. A change that only follows
// from one of those, such as the value of a policy that now matches, is credited to none.
func (c credits) findingsOf(trial *pass, before, after *jsontree.Node) map[*catalog.Entry]finding {
	// What an override removes leaves no value behind that could have an origin.
	removers := map[string][]*catalog.Entry{}
	for _, override := range trial.overrideChanges {
		if override.change.After == nil {
			path := override.change.Path.String()
			removers[path] = append(removers[path], c.adding[override.template.ID]...)
		}
	}
	// A template's value for "*" stands in every container, and so can be removed from several places.
	removedFrom := map[*jsontree.Node][]string{}
	for _, difference := range trial.shape().Differences(before, after) {
		if difference.After == nil {
			removedFrom[difference.Before] = appendPaths(removedFrom[difference.Before], difference.Pointer, difference.Before)
		}
	}
	findings := map[*catalog.Entry]finding{}
	for _, change := range update.Replacements(before, after, trial.shape()) {
		entries := appendWriters(appendWriters(nil, change.After, c.adding), change.Before, c.replacing)
		if change.After == nil {
			entries = append(entries, removers[change.Path.String()]...)
		}
		for _, entry := range withoutRepeats(entries) {
			found := findings[entry]
			if removed := removedFrom[change.Before]; change.After == nil && removed != nil {
				found.removed = append(found.removed, removed...)
			} else {
				found.changed = append(found.changed, pointerTo(change.Path, after))
			}
			findings[entry] = found
		}
	}
	for entry, found := range findings {
		findings[entry] = finding{changed: withoutRepeats(found.changed), removed: withoutRepeats(found.removed), result: after}
	}
	return findings
}

// appendWriters adds the entries that are listed for the origin of a value, or of any value inside it.
func appendWriters(entries []*catalog.Entry, value *jsontree.Node, byTemplate map[uint64][]*catalog.Entry) []*catalog.Entry {
	if !value.IsTouched() {
		return entries
	}
	if origin := value.Origin(); origin != nil {
		entries = append(entries, byTemplate[origin.TemplateID]...)
	}
	for _, member := range value.Members() {
		entries = appendWriters(entries, member.Value, byTemplate)
	}
	for _, item := range value.Items() {
		entries = appendWriters(entries, item, byTemplate)
	}
	return entries
}

// pointerTo spells a path in the object as a JSON pointer. As in findingOf, a list that the object
// did not come with counts as one field.
func pointerTo(path kube.Path, object *jsontree.Node) string {
	var pointer strings.Builder
	// The keys are followed only when a list needs it, since finding one in a large map takes long.
	var keys []string
	for _, step := range path {
		if step.Item == nil {
			pointer.WriteString("/" + jsontree.EscapeKey(step.Key))
			keys = append(keys, step.Key)
			continue
		}
		if list := object.At(keys...); list == nil || !list.IsOwn() {
			break
		}
		pointer.WriteString("/" + strconv.Itoa(step.Index))
		object, keys = step.Item, keys[:0]
	}
	return pointer.String()
}
