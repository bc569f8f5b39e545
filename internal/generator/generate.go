package generator

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// generator returns its sets, or every error in it.
type generator func(run) ([]Set, error)

// value is JSON from a template, which may use the values of an outer generator.
type value struct {
	node    *jsontree.Node
	partial *compute.Partial
}

func (v value) in(r run) (*jsontree.Node, error) {
	if v.partial == nil {
		return v.node, nil
	}
	e := compute.Evaluation{Session: &compute.Session{Budget: r.budget}, Scope: r.scope}
	return e.Value(v.partial), e.Err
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

// surroundings gives the one set of the cluster or the namespace.
func surroundings(root string) generator {
	return func(r run) ([]Set, error) {
		node, err := r.scope.Other(root)
		return []Set{{Values: jsontree.NewObject(jsontree.Member{Key: root, Value: node.With("annotations", nil)})}}, err
	}
}

func matrix(first, second generator) generator {
	return func(r run) ([]Set, error) {
		rows, err := first(r)
		if err != nil {
			_, secondErr := second(r)
			return nil, errors.Join(err, secondErr)
		}
		var sets []Set
		for _, row := range rows {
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
			for _, column := range columns {
				values, err := overlay(row.Values, column.Values, true, r.budget)
				if err != nil {
					return nil, err
				}
				sets = append(sets, Set{values, slices.Concat(row.Overlays, column.Overlays)})
			}
		}
		return sets, nil
	}
}

func merge(keys []string, generators []generator) generator {
	keyOf := func(set Set, budget *compute.Budget) (string, bool) {
		var key strings.Builder
		for _, name := range keys {
			value, found := lookup(set.Values, name)
			if !found || budget.Spend(len(value)/32) != nil {
				return "", false
			}
			key.WriteString(strconv.Quote(value))
		}
		return key.String(), true
	}
	return func(r run) ([]Set, error) {
		all, err := each(generators, r)
		if err != nil {
			return nil, err
		}
		sets, positions := slices.Clone(all[0]), map[string][]int{}
		if err := r.budget.Spend(len(slices.Concat(all...)) * len(keys) / 4); err != nil {
			return nil, err
		}
		for i, set := range sets {
			if key, ok := keyOf(set, r.budget); ok {
				positions[key] = append(positions[key], i)
			}
		}
		for _, later := range slices.Concat(all[1:]...) {
			key, _ := keyOf(later, r.budget)
			for _, at := range positions[key] {
				if sets[at].Values, err = overlay(sets[at].Values, later.Values, false, r.budget); err != nil {
					return nil, err
				}
				sets[at].Overlays = slices.Concat(sets[at].Overlays, later.Overlays)
			}
		}
		return sets, r.budget.Spend(0) // it fails if keyOf ran out
	}
}

// each runs them all, so that one that fails does not hide another's error.
func each(generators []generator, r run) ([][]Set, error) {
	all, errs := make([][]Set, len(generators)), make([]error, len(generators))
	for i, generate := range generators {
		if all[i], errs[i] = generate(r); errs[i] == nil {
			errs[i] = r.budget.Spend(1 + len(all[i])/16)
		}
		if compute.IsFinal(errs[i]) {
			break
		}
	}
	return all, errors.Join(errs...)
}

// overlay puts upper over lower, map by map. When strict, they may not disagree.
func overlay(lower, upper *jsontree.Node, strict bool, budget *compute.Budget) (*jsontree.Node, error) {
	if lower.IsNull() {
		return upper, nil
	}
	if err := budget.Spend(1 + (lower.Len()+upper.Len())/4); err != nil {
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
		case strict && !jsontree.Equal(members[at].Value, member.Value) && (member.Value.Kind() >= jsontree.Object || members[at].Value.Text() != member.Value.Text()):
			return nil, fmt.Errorf("the matrix gives the key %q two values: rename it in one generator", member.Key)
		default:
			members[at].Value = member.Value
		}
	}
	return jsontree.NewObject(members...), nil
}

// selecting is a label selector with no limits on keys and values, so that URLs work.
func selecting(generate generator, selector value) generator {
	return func(r run) ([]Set, error) {
		sets, err := generate(r)
		written, selectorErr := selector.in(r)
		if err = errors.Join(err, selectorErr); err != nil {
			return nil, err
		}
		terms := 1 + written.Get("matchLabels").Len()
		for _, term := range written.Get("matchExpressions").Items() {
			terms += 1 + term.Get("values").Len()
		}
		if err := r.budget.Spend(len(sets) * terms / 8); err != nil {
			return nil, err
		}
		return slices.DeleteFunc(slices.Clone(sets), func(set Set) bool {
			return !selects(selector.node, written, func(key string) (string, bool) { return lookup(set.Values, key) })
		}), nil
	}
}

// selects takes the keys from the selector as written, since a computed value that is empty is left out.
func selects(written, computed *jsontree.Node, get func(key string) (string, bool)) bool {
	for _, member := range written.Get("matchLabels").Members() {
		if value, found := get(member.Key); !found || value != computed.At("matchLabels", member.Key).Text() {
			return false
		}
	}
	for _, term := range computed.Get("matchExpressions").Items() {
		value, found := get(term.Get("key").Text())
		listed := found && slices.ContainsFunc(term.Get("values").Items(), func(v *jsontree.Node) bool { return v.Text() == value })
		holds := map[metav1.LabelSelectorOperator]bool{
			metav1.LabelSelectorOpIn: listed, metav1.LabelSelectorOpNotIn: !listed,
			metav1.LabelSelectorOpExists: found, metav1.LabelSelectorOpDoesNotExist: !found,
		}
		if !holds[metav1.LabelSelectorOperator(term.Get("operator").Text())] {
			return false
		}
	}
	return true
}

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
