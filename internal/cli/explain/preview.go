package explain

import (
	"cmp"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// Preview explains what a catalog made of an object from a file. The API server's defaults are added.
func Preview(catalog *templates.Catalog, result *templates.Result) *Report {
	before, after := result.Trees()
	shape := catalog.Shape(before)
	r := newReport(kube.WithDefaults(after, shape))
	r.trace(versions{shape: shape, before: before, after: after, shown: r.Object})
	r.addVerdicts(result)
	return r
}

// AsUpdateOf marks a preview as that of an update to the stored object at a file and line. The engine
// puts a template's value back from the stored object, which does not say who gave it. That is taken
// from asNew, the fields that the input would have as a new object.
func (r *Report) AsUpdateOf(old string, asNew []Field) {
	r.Old = old
	r.Notes = append(r.Notes, "this is an update of the stored object at "+old)
	given := map[string]Field{}
	for _, f := range asNew {
		if f.Origin == FromTemplate || f.Origin == FromOverride {
			given[f.Path] = f
		}
	}
	for i, f := range r.Fields {
		// Apart from its annotations, all that Undercoat writes without a template is a value put back.
		if f.Origin != FromUndercoat || isAppliedAnnotation(f.Path) || f.Path == overriddenPointer || isPassedOn(f.Path) {
			continue
		}
		if same, ok := given[f.Path]; ok && jsontree.Equal(same.Value, f.Value) {
			r.Fields[i] = same
		} else {
			r.Fields[i].Origin = FromStored
		}
	}
}

// versions is one position in the input, in the result, and in the result with its defaults.
type versions struct {
	pointer, inputPointer string
	shape                 kube.Shape
	before, after, shown  *jsontree.Node
	fallback              *jsontree.Node   // the API server's default here
	origin                *jsontree.Origin // of the nearest new value around this one
}

func (r *Report) trace(v versions) {
	v.shape, v.origin = v.shape.Seeing(v.shown), cmp.Or(v.after.Origin(), v.origin)
	for _, member := range v.before.Members() {
		if v.after.Get(member.Key) == nil && !member.Value.IsNull() {
			r.Removed = append(r.Removed, Removal{keyPointer(v.inputPointer, member.Key), member.Value})
		}
	}
	for _, member := range v.shown.Members() {
		key, at := member.Key, v.shape.Field(member.Key)
		child := versions{
			pointer: keyPointer(v.pointer, key), inputPointer: keyPointer(v.inputPointer, key), shape: at, origin: v.origin,
			before: v.before.Get(key), after: v.after.Get(key), shown: member.Value,
		}
		if v.before != nil && v.after != nil { // the server defaults nothing in a map that was not sent
			child.fallback = at.DefaultIn(v.before)
		}
		r.trace(child)
	}
	r.traceItems(v)
	if v.shown.Len() == 0 {
		r.Fields = append(r.Fields, v.field())
	}
}

// traceItems pairs each item with the one that it is an edit of.
func (r *Report) traceItems(v versions) {
	unpaired := slices.Clone(v.before.Items())
	for i, shown := range v.shown.Items() {
		child := versions{pointer: itemPointer(v.pointer, i), shape: v.shape.Item(), shown: shown, origin: v.origin}
		if i < len(v.after.Items()) {
			child.after = v.after.Items()[i]
			at := slices.IndexFunc(unpaired, func(item *jsontree.Node) bool { return item != nil && item.Base() == child.after.Base() })
			if at >= 0 {
				child.before, child.inputPointer, unpaired[at] = unpaired[at], itemPointer(v.inputPointer, at), nil
			}
		}
		r.trace(child)
	}
	for i, item := range unpaired {
		if item != nil {
			r.Removed = append(r.Removed, Removal{itemPointer(v.inputPointer, i), item})
		}
	}
}

func (v versions) field() Field {
	f := Field{Path: v.pointer, Value: v.shown}
	switch {
	case v.after == nil || !jsontree.Equal(v.after, v.shown):
		f.Origin = FromDefault
	case (isAppliedAnnotation(v.pointer) || isPassedOn(v.pointer)) && v.before != v.after:
		f.Origin = FromUndercoat
	case v.after.Origin() == nil && v.before != nil && v.before.Base() == v.after.Base():
		f.Origin = FromObject
	case v.origin == nil:
		f.Origin = FromUndercoat
	default:
		f.Writer = writerOf(v.origin)
		if !v.before.IsNull() && !jsontree.Equal(v.before, v.after) {
			f.Replaces = v.before
		} else if v.before.IsNull() && v.fallback != nil && !v.shape.Same(v.fallback, v.after) {
			f.ReplacesDefault = v.fallback
		}
	}
	return f
}
