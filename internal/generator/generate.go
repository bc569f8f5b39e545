package generator

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

const maxSets = 10_000

var errTooMany = errors.New("gives more than the limit of 10,000 parameter sets: narrow it with a selector")

// run is what a generator sees as it works.
type run struct {
	budget *compute.Budget
	// scope's Params are the values from the first generator of each matrix around this one.
	scope compute.Scope
}

// generator returns its sets, or every error in it. Requests share a generator and may share the
// slice that it returns, so neither may be written to. Generators are made only by plain functions,
// never by methods of the Compiler, so that none can capture it.
type generator func(run) ([]Set, error)

// value is JSON from a template, which may use the values of an outer generator.
type value struct {
	node    *jsontree.Node
	partial *compute.Partial
}

func (v value) isComputed() bool { return v.partial != nil }

// in returns the value with its expressions computed for this run.
func (v value) in(r run) (*jsontree.Node, error) {
	if !v.isComputed() {
		return v.node, nil
	}
	e := compute.Evaluation{Session: &compute.Session{Budget: r.budget}, Scope: r.scope}
	computed := e.Value(v.partial)
	return computed, e.Err
}

// fixed gives sets that were worked out when the template was compiled.
func fixed(sets []Set) generator {
	return func(run) ([]Set, error) { return sets, nil }
}

func list(elements []value) generator {
	return func(r run) ([]Set, error) {
		if len(elements) > maxSets {
			return nil, errTooMany
		}
		sets := make([]Set, len(elements))
		for i, element := range elements {
			var err error
			if sets[i].Values, err = element.in(r); err != nil {
				return nil, err
			}
		}
		return sets, r.budget.Spend(len(sets) / 4)
	}
}

// fromConfigMaps gives one set for each ConfigMap that the selector picks.
func fromConfigMaps(all []ConfigMap, selector value) generator {
	return func(r run) ([]Set, error) {
		computed, err := selector.in(r)
		return setsOf(all, termsOf(selector.node, computed)), errors.Join(err, r.budget.Spend(len(all)/8))
	}
}

func setsOf(all []ConfigMap, selector terms) (sets []Set) {
	for _, configMap := range all {
		label := func(key string) (string, bool) {
			value, found := configMap.Labels[key]
			return value, found
		}
		if selector.hold(label) {
			sets = append(sets, Set{Values: configMap.Data})
		}
	}
	return sets
}

// fromInput gives the one set of the cluster or the namespace.
func fromInput(root string) generator {
	return func(r run) ([]Set, error) {
		node, err := r.scope.Other(root)
		return []Set{{Values: jsontree.NewObject(jsontree.Member{Key: root, Value: node.With("annotations", nil)})}}, err
	}
}

// matrix pairs each set of the first generator, a row, with each set that the second gives for it.
func matrix(first, second generator) generator {
	return func(r run) ([]Set, error) {
		rows, err := first(r)
		if err != nil {
			// The second runs too, so that its errors are reported along with those of the first.
			_, secondErr := second(r)
			return nil, errors.Join(err, secondErr)
		}
		var sets []Set
		for _, row := range rows {
			row = row.joined()
			inner := r
			if inner.scope.Params, err = overlay(r.scope.Params, row.Values, false, r.budget); err != nil {
				return nil, err
			}
			columns, err := second(inner)
			if err != nil {
				return nil, err
			}
			if len(sets)+len(columns) > maxSets {
				return nil, errTooMany
			}
			sets = slices.Grow(sets, max(len(columns), len(rows)-len(sets)))
			for _, column := range columns {
				set, err := product(row, column.joined(), r.budget)
				if err != nil {
					return nil, err
				}
				sets = append(sets, set)
			}
		}
		return sets, nil
	}
}

// product combines one row and one column. If it is quick to see that they have no key in common,
// they are kept side by side, and joined only if the set is picked.
func product(row, column Set, budget *compute.Budget) (set Set, err error) {
	set.Overlays = slices.Concat(row.Overlays, column.Overlays)
	const mostComparisons = 1024
	apart := row.Values.Kind() == jsontree.Object && row.Values.Len()*column.Values.Len() <= mostComparisons &&
		!slices.ContainsFunc(column.Values.Members(), func(m jsontree.Member) bool { return row.Values.Get(m.Key) != nil })
	if apart {
		set.Values, set.beside = row.Values, column.Values
		return set, budget.Spend(stepsToOverlay(row.Values, column.Values))
	}
	set.Values, err = overlay(row.Values, column.Values, true, budget)
	return set, err
}

// merge gives the first generator's sets, each overlaid by the later sets that have the same values
// for the keys.
func merge(keys []string, generators []generator) generator {
	return func(r run) ([]Set, error) {
		all, err := each(generators, r)
		if err != nil {
			return nil, err
		}
		sets, positions := slices.Clone(all[0]), map[string][]int{}
		others := all[1]
		if len(all) > 2 {
			others = slices.Concat(all[1:]...)
		}
		if err := r.budget.Spend((len(sets) + len(others)) * len(keys) / 4); err != nil {
			return nil, err
		}
		var key []byte
		for i, set := range sets {
			var ok bool
			if key, ok = appendMergeKey(key[:0], keys, set, r.budget); ok {
				positions[string(key)] = append(positions[string(key)], i)
			}
		}
		for _, later := range others {
			// A set that lacks a merge key gets an empty key, which no position has.
			key, _ = appendMergeKey(key[:0], keys, later, r.budget)
			for _, at := range positions[string(key)] {
				sets[at] = sets[at].joined()
				if sets[at].Values, err = overlay(sets[at].Values, later.joined().Values, false, r.budget); err != nil {
					return nil, err
				}
				sets[at].Overlays = slices.Concat(sets[at].Overlays, later.Overlays)
			}
		}
		return sets, r.budget.Spend(0) // This fails if appendMergeKey used up the budget.
	}
}

// appendMergeKey appends bytes that are equal for sets with equal values for the names. It returns
// no bytes and false if the set lacks one of them, or if the budget runs out.
func appendMergeKey(key []byte, names []string, set Set, budget *compute.Budget) ([]byte, bool) {
	for _, name := range names {
		value, found := set.lookup(name)
		if !found || budget.Spend(len(value)/32) != nil {
			return key[:0], false
		}
		key = append(binary.AppendUvarint(key, uint64(len(value))), value...)
	}
	return key, true
}

// each runs every generator, so that one that fails does not hide another's error.
func each(generators []generator, r run) ([][]Set, error) {
	all, errs := make([][]Set, len(generators)), make([]error, len(generators))
	for i, generate := range generators {
		all[i], errs[i] = generate(r)
		if errs[i] == nil {
			errs[i] = r.budget.Spend(1 + len(all[i])/16)
		}
		if compute.IsFinal(errs[i]) {
			break
		}
	}
	return all, errors.Join(errs...)
}

func stepsToOverlay(lower, upper *jsontree.Node) int { return 1 + (lower.Len()+upper.Len())/4 }

// overlay puts upper over lower, map by map. When strict, they may not disagree.
func overlay(lower, upper *jsontree.Node, strict bool, budget *compute.Budget) (*jsontree.Node, error) {
	if lower.IsNull() {
		return upper, nil
	}
	if err := budget.Spend(stepsToOverlay(lower, upper)); err != nil {
		return nil, err
	}
	members := slices.Grow(slices.Clone(lower.Members()), upper.Len())
	index := jsontree.IndexOf(members)
	for _, member := range upper.Members() {
		at := index.Find(members[:lower.Len()], member.Key)
		switch {
		case at < 0:
			members = append(members, member)
		case members[at].Value.Kind() == jsontree.Object && member.Value.Kind() == jsontree.Object:
			var err error
			if members[at].Value, err = overlay(members[at].Value, member.Value, strict, budget); err != nil {
				return nil, err
			}
		case strict && !agree(members[at].Value, member.Value):
			return nil, fmt.Errorf("the matrix gives the key %q two values: rename it in one generator", member.Key)
		default:
			members[at].Value = member.Value
		}
	}
	return jsontree.NewObject(members...), nil
}

// agree reports whether two values are equal, or are scalars that read the same, as 1 and "1" do.
func agree(lower, upper *jsontree.Node) bool {
	return jsontree.Equal(lower, upper) || upper.IsScalar() && lower.Text() == upper.Text()
}

// withOverlay marks each set with the number of its generator's own template.
func withOverlay(generate generator, number int) generator {
	return func(r run) ([]Set, error) {
		sets, err := generate(r)
		sets = slices.Clone(sets)
		for i := range sets {
			sets[i].Overlays = append(slices.Clip(sets[i].Overlays), number)
		}
		return sets, err
	}
}
