package drift

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// In a stored object, the values of an old revision pass for the object's own, so admitting it again
// shows neither what an edit changed nor what it dropped. This file compares it with its replacement.

// replacement is what a stored object would be if it were created again today.
type replacement struct {
	original original
	admitted *jsontree.Node
	// names are the templates that have a say in it, or in the pod template that it is a copy of.
	names []string
	// credits has the template that gives each value, by creditKey.
	credits map[string]string
	// isOutdated says that the stored object, or its source, carries a revision that is not current.
	isOutdated bool
}

func (c *comparer) admit(ctx context.Context, object *jsontree.Node) (*templates.Result, error) {
	return c.catalog.Apply(ctx, templates.Request{Object: object.Append(nil), LookUpNamespace: c.lookUp, LookUpOwner: c.lookUpOwner})
}

func (c *comparer) replacementOf(ctx context.Context, stored *jsontree.Node) (*replacement, error) {
	shape := c.catalog.Shape(stored)
	r := &replacement{original: c.originalOf(ctx, stored), credits: map[string]string{}, isOutdated: len(c.outdatedIn(stored)) > 0}
	result, err := c.admit(ctx, kube.WithDefaults(r.original.object, shape))
	if err != nil {
		return nil, err
	}
	_, after := result.Trees()
	r.admitted = kube.WithDefaults(after, shape)
	for _, entry := range appliedEntries(after) {
		r.names = append(r.names, nameOf(entry))
	}
	if source := r.original.source; source != nil {
		r.names, r.isOutdated = append(r.names, source.names...), r.isOutdated || source.isOutdated
		maps.Copy(r.credits, source.credits)
	}
	for _, change := range result.Changes() {
		if change.Template != "" {
			r.credits[creditKey(stored, change.Path, valueAt(after, change.Path).String())] = change.Template
		}
	}
	return r, nil
}

var listPosition = regexp.MustCompile(`/[0-9]+\b`)

// creditKey stands for one value in one field. It is the same in a pod template and in its copies,
// whose lists may have other positions.
func creditKey(object *jsontree.Node, pointer, value string) string {
	if at := sandboxPodTemplateAt(object); at != nil {
		pointer = strings.TrimPrefix(pointer, "/"+strings.Join(at, "/"))
	}
	return listPosition.ReplaceAllString(pointer, "/*") + "=" + value
}

func nameOf(entry string) string {
	name, _, _ := strings.Cut(entry, "@")
	return name
}

// compareWithReplacement completes a verdict with what only the object's replacement shows.
// wasOutdated says that the object had an old revision until a patch a moment ago.
func (c *comparer) compareWithReplacement(ctx context.Context, stored *jsontree.Node, verdict *Verdict, wasOutdated bool) {
	r, err := c.replacementOf(ctx, stored)
	if err != nil {
		verdict.Refusal = err.Error()
		return
	}
	isOutdated := r.isOutdated || wasOutdated
	stopped := slices.DeleteFunc(appliedEntries(stored), func(entry string) bool { return slices.Contains(r.names, nameOf(entry)) })
	if at := slices.IndexFunc(stopped, func(entry string) bool { return c.dependsOnRequest(stored, nameOf(entry)) }); at >= 0 {
		if len(verdict.Outdated) > 0 {
			verdict.Unknown = fmt.Sprintf("whether %s still applies depends on the request that creates the object", nameOf(stopped[at]))
		}
		return
	}

	// With the same templates at the same revisions, a value that none of them gives differs because
	// the author has edited a pod template.
	carried := appliedEntries(stored)
	hasSameTemplates := !isOutdated && len(stopped) == 0 &&
		!slices.ContainsFunc(appliedEntries(r.admitted), func(entry string) bool { return !slices.Contains(carried, entry) })
	var uncredited []difference
	var changes []*Change
	for _, d := range differences(stored, r.admitted, c.catalog.Shape(stored)) {
		template := r.credits[creditKey(stored, d.path, d.value)]
		switch {
		case template != "":
			changes = append(changes, changeOf(stored, d, template))
		case !hasSameTemplates:
			uncredited = append(uncredited, d)
		}
	}
	confirmed, unexplained, reason := c.confirm(ctx, stored, r, uncredited)
	for _, d := range confirmed {
		if d.isDrop() {
			verdict.Dropped = append(verdict.Dropped, Field{d.path, d.name})
		} else {
			changes = append(changes, changeOf(stored, d, ""))
		}
	}
	verdict.Changes = withOthers(changes, verdict.Changes)
	for _, d := range unexplained {
		verdict.Unexplained = append(verdict.Unexplained, Field{d.path, d.name})
	}
	// A plugin's value is no reason to report an object that nothing else speaks against.
	if !isOutdated && len(stopped) == 0 && !verdict.differs() {
		verdict.Unexplained = nil
	}

	switch {
	case len(verdict.Unexplained) > 0:
		verdict.Unknown = "an old revision, a plugin or another webhook wrote the unexplained fields, and the dry run that would tell " + reason
	case wasOutdated && r.original.doubt == wholeContainer, !wasOutdated && r.isOutdated:
		verdict.Unknown = r.original.doubt
	}
	if verdict.differs() || len(verdict.Unexplained) > 0 {
		for _, entry := range stopped {
			if !slices.ContainsFunc(verdict.Outdated, func(old Revision) bool { return old.Template == nameOf(entry) }) {
				verdict.Stopped = append(verdict.Stopped, strings.Clone(entry))
			}
		}
	}
	if !verdict.differs() && verdict.Unknown == "" && len(verdict.Outdated)+len(verdict.Missed) > 0 {
		verdict.Outdated, verdict.isSame = nil, true
	}
}

func changeOf(stored *jsontree.Node, d difference, template string) *Change {
	change := &Change{Path: d.path, Template: template}
	if !maybeSecret(stored, d.path) {
		change.Value = strings.Clone(d.value)
	}
	return change
}

// withOthers adds the changes from admitting the stored object to those of its replacement. Most are
// among them already, perhaps at other positions of a list.
func withOthers(changes, others []*Change) []*Change {
	key := func(change *Change) Change {
		return Change{Path: listPosition.ReplaceAllString(change.Path, ""), Removed: change.Removed, Value: change.Value}
	}
	isListed := map[Change]bool{}
	for _, change := range changes {
		isListed[key(change)] = true
	}
	return append(changes, slices.DeleteFunc(others, func(change *Change) bool { return isListed[key(change)] })...)
}

var readsRequest = regexp.MustCompile(`\b(request|oldObject|authorizer)\b`)

// dependsOnRequest reports whether a policy's conditions read what a stored object does not show.
func (c *comparer) dependsOnRequest(object *jsontree.Node, name string) bool {
	for _, info := range c.catalog.TemplatesNamed(object.At("metadata", "namespace").Text(), name) {
		if info.Match == nil {
			continue
		}
		for _, condition := range info.Match.Conditions {
			if readsRequest.MatchString(condition.Expression) {
				return true
			}
		}
	}
	return false
}

// confirm sorts the differences that no current template accounts for. Each is the trace of an old
// revision, or of a plugin or another webhook that would do the same to the replacement. Nothing on
// the object tells these apart, but a dry run does. If that fails, the reason ends a sentence about it.
func (c *comparer) confirm(ctx context.Context, stored *jsontree.Node, r *replacement, found []difference) (confirmed, unexplained []difference, reason string) {
	shape, saved := c.catalog.Shape(stored), cmp.Or(c.saved, c)
	if len(found) > 0 && saved != c {
		// A preview has both revisions, and what only the edited one leads to is its work.
		if before, err := saved.replacementOf(ctx, stored); err == nil {
			r = before
			found, confirmed = split(found, differences(stored, before.admitted, shape))
		}
	}
	if len(found) == 0 {
		return confirmed, nil, ""
	}
	if c.cluster == nil {
		return confirmed, found, "needs a cluster"
	}
	created, err := c.cluster.tryCreate(ctx, r.original.object)
	if err != nil {
		// The message could quote the object.
		return confirmed, found, fmt.Sprintf("failed (%s)", cmp.Or(string(apierrors.ReasonForError(err)), "no reason"))
	}
	if len(saved.outdatedIn(created)) > 0 {
		return confirmed, found, "got other revisions than drift has read"
	}
	alsoInDryRun, _ := split(found, differences(stored, asCreated(created), shape))
	return append(confirmed, alsoInDryRun...), nil, ""
}

// split returns the differences that are among the others, and those that are not.
func split(all, others []difference) (among, rest []difference) {
	// Plugins add list items, which moves the position of a new one.
	key := func(d difference) difference {
		if !d.isDrop() {
			d.path = listPosition.ReplaceAllString(d.path, "")
		}
		return d
	}
	isOther := map[difference]bool{}
	for _, d := range others {
		isOther[key(d)] = true
	}
	for _, d := range all {
		if isOther[key(d)] {
			among = append(among, d)
		} else {
			rest = append(rest, d)
		}
	}
	return among, rest
}
