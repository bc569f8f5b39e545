// Package generator works out a template's parameter sets, and picks the one that an object asks for.
package generator

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

const maxKeyBytes = 1024

// Set is one choice of parameters.
type Set struct {
	Values *jsontree.Node
	// Overlays are the generators' own templates for this set, lowest first, by their number.
	Overlays []int
}

// flatten yields each scalar with its path joined by dots.
func flatten(prefix string, node *jsontree.Node, yield func(key, value string)) {
	join := func(key string) string {
		if prefix == "" {
			return key
		}
		return prefix + "." + key
	}
	if len(prefix) > maxKeyBytes {
		return // No choice can name a key that is this long.
	}
	for _, member := range node.Members() {
		if len(member.Key) > maxKeyBytes {
			continue
		}
		flatten(join(member.Key), member.Value, yield)
	}
	for i, item := range node.Items() {
		flatten(join(strconv.Itoa(i)), item, yield)
	}
	if !node.IsNull() && node.IsScalar() {
		yield(prefix, node.Text())
	}
}

// lookupIn returns a function that finds a key in one set, without making the set.
func lookupIn(sets sequence, i int) func(key string) (string, bool) {
	return func(key string) (string, bool) {
		return lookupWhere(func(top string) *jsontree.Node { return sets.get(i, top) }, key, func(string) bool { return true })
	}
}

// lookupWhere finds a scalar that flatten would give this key, and that is accepted. A key may hold dots
// itself, so it can have several readings, of which the one with the longest first part is tried first.
func lookupWhere(get func(string) *jsontree.Node, key string, accept func(string) bool) (string, bool) {
	for end := len(key); end > 0; end = strings.LastIndexByte(key[:end], '.') {
		child := get(key[:end])
		switch {
		case child.IsNull():
		case end == len(key):
			if child.IsScalar() && accept(child.Text()) {
				return child.Text(), true
			}
		default:
			if value, found := lookupBeneath(child, key[end+1:], accept); found {
				return value, true
			}
		}
	}
	return "", false
}

func lookupBeneath(node *jsontree.Node, key string, accept func(string) bool) (string, bool) {
	return lookupWhere(func(name string) *jsontree.Node {
		if node.Kind() != jsontree.Array {
			return node.Get(name)
		}
		if at, err := strconv.Atoi(name); err == nil && at >= 0 && at < node.Len() {
			return node.Items()[at]
		}
		return nil
	}, key, accept)
}

// Choice is what an object's annotation asks for.
type Choice []Pair

// Pair is one key=value of a Choice.
type Pair struct{ Key, Value string }

// ParseChoice reads "size=large, tier=gold".
func ParseChoice(text string) (Choice, error) {
	const most = 64
	var choice Choice
	for part := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		key, value, found := strings.Cut(part, "=")
		pair := Pair{strings.TrimSpace(key), strings.TrimSpace(value)}
		switch {
		case !found || pair.Key == "":
			return nil, fmt.Errorf("has %.60q: write key=value, separated by commas", strings.TrimSpace(part))
		case len(choice) == most || len(pair.Key) > maxKeyBytes:
			return nil, fmt.Errorf("is over the limit of %d keys of 1,024 bytes", most)
		case slices.ContainsFunc(choice, func(p Pair) bool { return p.Key == pair.Key && p != pair }):
			return nil, fmt.Errorf("gives %.60q two values: keep one", pair.Key)
		}
		choice = append(choice, pair)
	}
	return choice, nil
}

// Table is parameter sets in order, ready to be picked from. Requests may share one, and no method
// writes to it.
type Table struct {
	sets sequence
	// readsObject says that the sets may hold values of the object, which no error may show.
	readsObject bool
}

// Len returns the number of sets.
func (t *Table) Len() int { return t.sets.len() }

// first returns the position of the first set that has all that is sought, or -1. The indexes take turns
// to skip the sets that lack something, and only a set that none of them skips is looked at.
func (t *Table) first(all ...sought) int {
	for at := 0; at < t.Len(); {
		from := at
		for i := range all {
			at = t.sets.next(at, &all[i])
		}
		if at > from {
			continue
		}
		lookup := lookupIn(t.sets, at)
		lacks := func(s sought) bool {
			value, found := lookup(s.Key)
			return !found || !s.anyValue && value != s.Value
		}
		if !slices.ContainsFunc(all, lacks) {
			return at
		}
		at++
	}
	return -1
}

// Knows reports whether any set has the key.
func (t *Table) Knows(key string) bool { return t.first(seek(Pair{Key: key}, true)) >= 0 }

// Keys returns the first few keys that the sets have.
func (t *Table) Keys() []string {
	const mostSets = 100
	keys := map[string]bool{}
	for i := 0; i < min(mostSets, t.Len()) && len(keys) < mostSets; i++ {
		flatten("", t.sets.at(i).Values, func(key, _ string) {
			if len(keys) < mostSets {
				keys[key] = true
			}
		})
	}
	return slices.Sorted(maps.Keys(keys))
}

// Pick makes the first set that fits the choice. It ignores the keys that no set has, since they may be
// meant for another template.
func (t *Table) Pick(choice Choice) (*Set, error) {
	choice = slices.DeleteFunc(slices.Clone(choice), func(pair Pair) bool { return !t.Knows(pair.Key) })
	all := make([]sought, len(choice))
	for i, pair := range choice {
		all[i] = seek(pair, false)
	}
	if at := t.first(all...); at >= 0 {
		return new(t.sets.at(at)), nil
	}
	return nil, t.noFit(choice)
}

// noFit returns an error that lists what the sets offer for the keys of the choice. The choice itself
// is shown, since it only names a set, as the other annotation names a template.
func (t *Table) noFit(choice Choice) error {
	const most = 20
	spell := func(value func(Pair) string) string {
		parts := make([]string, len(choice))
		for i, pair := range choice {
			parts[i] = fmt.Sprintf("%s=%.60s", pair.Key, value(pair))
		}
		return strings.Join(parts, ", ")
	}
	asked := spell(func(pair Pair) string { return pair.Value })
	if t.readsObject {
		return fmt.Errorf("no parameter set has %s: the sets are computed from the object, so see the generators", asked)
	}
	var offers []string
	for i := range t.Len() {
		lookup := lookupIn(t.sets, i)
		offer := spell(func(pair Pair) string {
			value, _ := lookup(pair.Key)
			return value
		})
		if len(offers) == most {
			offers = append(offers, "...")
			break
		}
		if !slices.Contains(offers, offer) {
			offers = append(offers, offer)
		}
	}
	return fmt.Errorf("no parameter set has %s: choose one of %s", asked, strings.Join(offers, "; "))
}
