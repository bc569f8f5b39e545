// Package generator works out a template's parameter sets, and picks the one that an object asks for.
package generator

import (
	"cmp"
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
	// beside holds further values, with no key of Values. A matrix has many sets and one is picked,
	// so its halves are joined only then.
	beside *jsontree.Node
}

// joined returns the set with all of its values in Values.
func (s Set) joined() Set {
	if s.beside != nil {
		s.Values, s.beside = jsontree.NewObject(slices.Concat(s.Values.Members(), s.beside.Members())...), nil
	}
	return s
}

func (s Set) lookup(key string) (string, bool) { return lookup(s.Values, s.beside, key) }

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

// lookup finds the scalar that flatten would give this key. A key may hold dots itself.
func lookup(node, beside *jsontree.Node, key string) (string, bool) {
	for end := len(key); end > 0; end = strings.LastIndexByte(key[:end], '.') {
		child := cmp.Or(node.Get(key[:end]), beside.Get(key[:end]))
		if node.Kind() == jsontree.Array {
			if at, err := strconv.Atoi(key[:end]); err == nil && at >= 0 && at < node.Len() {
				child = node.Items()[at]
			}
		}
		if child.IsNull() {
			continue
		}
		if end == len(key) && child.IsScalar() {
			return child.Text(), true
		}
		if end < len(key) {
			if value, found := lookup(child, nil, key[end+1:]); found {
				return value, true
			}
		}
	}
	return "", false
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
	Sets []Set
	// index gives the positions of the sets that have a key and a value. It is nil for a table that is
	// small, very large, or made for one request.
	index map[string]map[string][]int32
}

// indexed returns a table for all requests to share, in which a choice among many sets costs as little
// as among few. It takes over the slice.
func indexed(sets []Set) *Table {
	const smallest, mostEntries = 16, 100_000
	for i, set := range sets {
		sets[i] = set.joined()
	}
	t := &Table{Sets: sets}
	if len(sets) < smallest {
		return t
	}
	index, entries := map[string]map[string][]int32{}, 0
	for i, set := range sets {
		flatten("", set.Values, func(key, value string) {
			if entries > mostEntries {
				return
			}
			if index[key] == nil {
				index[key] = map[string][]int32{}
			}
			index[key][value] = append(index[key][value], int32(i))
			entries += 1 + (len(key)+len(value))/64
		})
		if entries > mostEntries {
			return t
		}
	}
	t.index = index
	return t
}

// Knows reports whether any set has the key.
func (t *Table) Knows(key string) bool {
	if t.index != nil {
		return t.index[key] != nil
	}
	return slices.ContainsFunc(t.Sets, func(set Set) bool {
		_, found := set.lookup(key)
		return found
	})
}

// Keys returns the first few keys that the sets have.
func (t *Table) Keys() []string {
	const mostSets = 100
	keys := map[string]bool{}
	for _, set := range t.Sets[:min(mostSets, len(t.Sets))] {
		flatten("", set.joined().Values, func(key, _ string) {
			if len(keys) < mostSets {
				keys[key] = true
			}
		})
	}
	return slices.Sorted(maps.Keys(keys))
}

// Pick returns a copy of the first set that fits the choice. It ignores the keys that no set has,
// since they may be meant for another template.
func (t *Table) Pick(choice Choice) (*Set, error) {
	choice = slices.DeleteFunc(slices.Clone(choice), func(pair Pair) bool { return !t.Knows(pair.Key) })
	fits := func(set Set) bool {
		return !slices.ContainsFunc(choice, func(pair Pair) bool {
			value, found := set.lookup(pair.Key)
			return !found || value != pair.Value
		})
	}
	if t.index != nil && len(choice) > 0 {
		// Only the sets that have the rarest of the pairs need to be looked at.
		rarest := slices.MinFunc(choice, func(a, b Pair) int { return len(t.index[a.Key][a.Value]) - len(t.index[b.Key][b.Value]) })
		for _, at := range t.index[rarest.Key][rarest.Value] {
			if fits(t.Sets[at]) {
				return new(t.Sets[at].joined()), nil
			}
		}
	} else if at := slices.IndexFunc(t.Sets, fits); at >= 0 {
		return new(t.Sets[at].joined()), nil
	}
	return nil, t.noFit(choice)
}

// noFit returns an error that lists what the sets offer for the keys of the choice.
func (t *Table) noFit(choice Choice) error {
	const most = 20
	spell := func(value func(Pair) string) string {
		parts := make([]string, len(choice))
		for i, pair := range choice {
			parts[i] = fmt.Sprintf("%s=%.60s", pair.Key, value(pair))
		}
		return strings.Join(parts, ", ")
	}
	var offers []string
	for _, set := range t.Sets {
		offer := spell(func(pair Pair) string {
			value, _ := set.lookup(pair.Key)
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
	return fmt.Errorf("no parameter set has %s: choose one of %s", spell(func(pair Pair) string { return pair.Value }), strings.Join(offers, "; "))
}
