package templates

import (
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Change is one value that differs from the request's, with where it was written.
type Change struct {
	// Path is a JSON pointer into the result, or for a removal to where the value was.
	Path    string
	Removed bool
	// Template is empty for a removal, and for what Undercoat itself wrote.
	Template string
	// File and Line are set for a template from a file.
	File     string
	Line     int
	Override bool
}

// Changes lists the differences between the request's object and the result, value by value.
func (r *Result) Changes() []Change {
	var changes []Change
	var leaves func(path string, value *jsontree.Node)
	leaves = func(path string, value *jsontree.Node) {
		for _, member := range value.Members() {
			leaves(path+"/"+jsontree.EscapeKey(member.Key), member.Value)
		}
		for i, item := range value.Items() {
			leaves(path+"/"+strconv.Itoa(i), item)
		}
		if value.Len() > 0 {
			return
		}
		change := Change{Path: path, Removed: value == nil}
		if origin := value.Origin(); origin != nil {
			change.Template, change.File, change.Line, change.Override = origin.Template, origin.File, origin.Line, origin.Override
		}
		changes = append(changes, change)
	}
	for _, op := range jsontree.Diff(r.before, r.after) {
		leaves(op.Path, op.Value)
	}
	return changes
}

// Trees is for Undercoat's own commands. It returns the request's object and the result, whose
// values know their origins.
func (r *Result) Trees() (before, after *jsontree.Node) { return r.before, r.after }

// Shape is for Undercoat's own commands. It returns what the catalog knows of an object's kind.
func (c *Catalog) Shape(object *jsontree.Node) kube.Shape {
	kind := kube.KindOf(object)
	return kube.ShapeOf(c.kindOf(kind.GroupKind()), kind.Version)
}

// Offered is for Undercoat's own commands. It returns what the templates in force would write if
// the object had no values of its own, which tells their part in an object that is already stored.
func (r *Result) Offered() (*jsontree.Node, error) {
	if len(r.passes) == 0 {
		return nil, nil
	}
	first := r.passes[0]
	p := first.newPass(first.object, nil)
	p.matched = slices.Clone(first.matched)
	for _, t := range p.appliedEarlier() { // a template may not match its own result
		if t.inForce && t.target == p.kind && !slices.Contains(p.matched, t) {
			p.matched = append(p.matched, t)
		}
	}
	slices.SortFunc(p.matched, byPrecedence)
	plan, err := p.plan()
	if err != nil {
		return nil, err
	}
	layers := p.plainLayers(plan)
	if plan.computes {
		if layers, err = p.computeLayers(plan, first.outcome); err != nil {
			return nil, err
		}
	}
	bare := outline(p.object, plan.shape)
	merged, err := p.merge(plan, bare, layers, authorship.New(bare, authorship.Applied))
	if err != nil {
		return nil, err
	}
	// An override may need a position that only the whole object has.
	if overridden, err := p.override(merged, plan); err == nil {
		merged = overridden.object
	}
	return merged, nil
}

// outline keeps of a value only the maps and list items that templates merge into.
func outline(value *jsontree.Node, shape kube.Shape) *jsontree.Node {
	shape = shape.Seeing(value)
	if rule := shape.List(); value.Kind() == jsontree.Array && rule.Join == kube.ByField {
		var items []*jsontree.Node
		for _, item := range value.Items() {
			bare := outline(item, shape.Item())
			for _, key := range rule.Keys {
				bare = bare.With(key.Field, item.Get(key.Field))
			}
			if bare != nil {
				items = append(items, bare)
			}
		}
		return jsontree.NewArray(items...)
	}
	var members []jsontree.Member
	for _, member := range value.Members() {
		if bare := outline(member.Value, shape.Field(member.Key)); bare.Len() > 0 {
			members = append(members, jsontree.Member{Key: member.Key, Value: bare})
		}
	}
	return jsontree.NewObject(members...)
}
