package generator

import (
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
	// size is nil in a request.
	size *size
}

// generator returns its sets, or every error in it. Requests share a generator, and may share the sets
// that it returns. Generators are made only by plain functions, never by methods of the Compiler, so
// that none can capture it.
type generator func(run) (sequence, error)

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
func fixed(sets sequence) generator {
	return func(run) (sequence, error) { return sets, nil }
}

// none stands for a generator that has a problem.
func none(run) (sequence, error) { return &list{}, nil }

func fromElements(elements []value) generator {
	return func(r run) (sequence, error) {
		if len(elements) > maxSets {
			return nil, errTooMany
		}
		values := make([]*jsontree.Node, len(elements))
		for i, element := range elements {
			var err error
			if values[i], err = element.in(r); err != nil {
				return nil, err
			}
			if err := r.size.addMade(values[i], element.node); err != nil {
				return nil, err
			}
		}
		return &list{values: values}, errors.Join(r.budget.Spend(len(values)/4), r.size.add(bytesPerSequence+len(values)*bytesPerPointer))
	}
}

// fromConfigMaps gives one set for each ConfigMap that the selector picks.
func fromConfigMaps(all []ConfigMap, selector value) generator {
	return func(r run) (sequence, error) {
		computed, err := selector.in(r)
		return &list{values: dataOf(all, termsOf(selector.node, computed))}, errors.Join(err, r.budget.Spend(len(all)/8))
	}
}

func dataOf(all []ConfigMap, selector terms) (data []*jsontree.Node) {
	for _, configMap := range all {
		label := func(key string) (string, bool) {
			value, found := configMap.Labels[key]
			return value, found
		}
		if selector.hold(label) {
			data = append(data, configMap.Data)
		}
	}
	return data
}

// fromInput gives the one set of the cluster or the namespace.
func fromInput(root string) generator {
	return func(r run) (sequence, error) {
		node, err := r.scope.Other(root)
		return &list{values: []*jsontree.Node{jsontree.NewObject(jsontree.Member{Key: root, Value: node.With("annotations", nil)})}}, err
	}
}

// each runs every generator, so that one that fails does not hide another's error.
func each(generators []generator, r run) ([]sequence, error) {
	all, errs := make([]sequence, len(generators)), make([]error, len(generators))
	for i, generate := range generators {
		all[i], errs[i] = generate(r)
		if errs[i] == nil {
			errs[i] = r.budget.Spend(1 + all[i].len()/16)
		}
		if compute.IsFinal(errs[i]) {
			break
		}
	}
	return all, errors.Join(errs...)
}

func stepsToOverlay(lower, upper *jsontree.Node) int { return 1 + (lower.Len()+upper.Len())/4 }

// overlay puts upper over lower, map by map. When strict, they may not disagree. The budget is nil for
// an overlay that has been paid for.
func overlay(lower, upper *jsontree.Node, strict bool, budget *compute.Budget) (*jsontree.Node, error) {
	if lower.IsNull() {
		return upper, nil
	}
	if budget != nil {
		if err := budget.Spend(stepsToOverlay(lower, upper)); err != nil {
			return nil, err
		}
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
	return func(r run) (sequence, error) {
		sets, err := generate(r)
		if err != nil {
			return nil, err
		}
		return &marked{sequence: sets, overlay: number}, r.size.add(bytesPerSequence)
	}
}
