package mutate

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/merge"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// Offered returns what the templates in force would write if the object had no values of its own.
// That tells their part in an object that is already stored.
func (r *Result) Offered() (*jsontree.Node, error) {
	if len(r.passes) == 0 {
		return nil, nil
	}
	first := r.passes[0]
	a := first.admission
	p := a.newPass(first.object, nil)
	p.matched = slices.Clone(first.matched)
	// A policy that the object got may not match its own result.
	for _, entry := range a.appliedEarlier() {
		if entry.IsPolicy && entry.Template.Target == a.kind {
			p.matched = append(p.matched, entry)
		}
	}
	p.matched = withoutRepeats(p.matched)
	slices.SortFunc(p.matched, catalog.ByPrecedence)
	return p.offered(first.result, a.inheritedPartials())
}

// offered merges the pass's templates, and above them the inherited values, into the object's
// skeleton. Values are computed from the result.
func (p *pass) offered(result *jsontree.Node, inherited []merge.Partial) (*jsontree.Node, error) {
	var err error
	if p.plan, err = p.newPlan(); err != nil {
		return nil, err
	}
	values, err := p.compute(result, false)
	if err == nil {
		err = values.fault
	}
	if err != nil {
		return nil, err
	}
	empty := skeleton(p.object, p.plan.shape)
	merged, err := p.merge(empty, slices.Concat(values.partials, inherited), authorship.New(empty, authorship.Applied))
	if err != nil {
		return nil, err
	}
	// An override may need a position that only the whole object has, so its failure means nothing here.
	if overridden, err := p.override(merged); err == nil {
		return overridden.object, nil
	}
	return merged, nil
}

// skeleton keeps of a value only the maps and the keyed list items that templates merge into.
func skeleton(value *jsontree.Node, shape kube.Shape) *jsontree.Node {
	shape = shape.Seeing(value)
	if rule := shape.List(); value.Kind() == jsontree.Array && rule.Join == kube.ByField {
		var items []*jsontree.Node
		for _, item := range value.Items() {
			empty := skeleton(item, shape.Item())
			for _, key := range rule.Keys {
				empty = key.Copy(item, empty)
			}
			items = append(items, empty)
		}
		return jsontree.NewArray(items...)
	}
	var members []jsontree.Member
	for _, member := range value.Members() {
		if empty := skeleton(member.Value, shape.Field(member.Key)); empty.Len() > 0 {
			members = append(members, jsontree.Member{Key: member.Key, Value: empty})
		}
	}
	return jsontree.NewObject(members...)
}
