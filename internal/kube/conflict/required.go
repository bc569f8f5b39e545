package conflict

import (
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// withoutIncomplete leaves out the templates' list items of built-in types that lack a required field,
// and such maps inside any item. It runs before the rules, so that what depends on an item goes too.
// It returns nil if nothing of node is left.
func (r *resolver) withoutIncomplete(node *jsontree.Node, shape kube.Shape, path kube.Path, inItem bool) *jsontree.Node {
	if node.IsScalar() || !node.IsTouched() {
		return node
	}
	if node.Kind() == jsontree.Array {
		return r.withoutIncompleteItems(node, shape, path)
	}
	shape = shape.Seeing(node)
	mayGo := inItem && node.IsFromTemplate()
	// The check comes first as well as last, so that a map which goes gets one warning and not one for each part.
	if mayGo && r.reportIncomplete(node, path, lacking(node, shape)) {
		return nil
	}
	kept := node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if value.IsScalar() || !value.IsTouched() {
			return value
		}
		if kept := r.withoutIncomplete(value, shape.Field(key), append(path, kube.Step{Key: key}), inItem); kept != nil {
			return kept
		}
		return asArrived(node, key)
	})
	if mayGo && kept != node && r.reportIncomplete(node, path, lacking(kept, shape)) {
		return nil
	}
	return unlessEmptied(node, kept)
}

func (r *resolver) withoutIncompleteItems(list *jsontree.Node, shape kube.Shape, path kube.Path) *jsontree.Node {
	itemShape, areClaims, areWhole := shape.Item(), shape.HoldsClaims(), shape.List().Join != kube.ByField
	if areClaims {
		itemShape = claimShape()
	}
	return unlessEmptied(list, list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if item.IsScalar() || !item.IsTouched() {
			return item
		}
		at := append(path, kube.Step{Item: item, Index: i})
		switch {
		case item.IsFromTemplate() && areClaims && item.At("metadata", "name").IsNull():
			r.reportIncomplete(item, at, "metadata.name")
			return nil
		case !areWhole:
			return r.withoutIncomplete(item, itemShape, at, true)
		case item.IsFromTemplate() && r.reportIncomplete(item, at, lackingAnywhere(item, itemShape)):
			// Less than the whole item would mean something else: a volume without its source is an emptyDir.
			return nil
		}
		return item
	}))
}

// claimShape stands in for a CRD's copy of a claim, which requires nothing although its controller
// cannot create a partial one.
func claimShape() kube.Shape { return kube.ShapeOf(schema.Builtin("", "PersistentVolumeClaim"), "v1") }

// IsCompleteItem reports whether a new item has the fields that its list requires of each.
func IsCompleteItem(item *jsontree.Node, list kube.Shape) bool {
	if list.HoldsClaims() {
		spec := item.Get("spec")
		return item.At("metadata", "name") != nil && spec != nil && lackingAnywhere(spec, claimShape().Field("spec")) == ""
	}
	return lacking(item, list.Item()) == "" && missingRequired(list.Item(), item) == ""
}

// reportIncomplete warns that a template's value goes because it lacks a field. It does nothing and
// returns false if missing is "".
func (r *resolver) reportIncomplete(node *jsontree.Node, path kube.Path, missing string) bool {
	if missing == "" {
		return false
	}
	r.conflicts = append(r.conflicts, Conflict{
		Template: node.Origin().Template,
		Path:     path.String(),
		Reason:   "the object has none to fill in, and alone it lacks " + missing,
	})
	return true
}

// needsOneOf holds the types that must name a source. No schema says so, since each field alone is optional.
var needsOneOf = map[string][]string{
	"core/v1.EnvFromSource":    {"configMapRef", "secretRef"},
	"core/v1.PodResourceClaim": {"resourceClaimName", "resourceClaimTemplateName"},
}

// lacking returns the path of a field that a map of a built-in type needs and lacks, or "". It looks
// into the maps that are required themselves.
func lacking(node *jsontree.Node, shape kube.Shape) string {
	typeName := shape.TypeName()
	if typeName == "" || typeName == kube.PodSpecType || !shape.IsBuiltin() && !shape.InPod() {
		return ""
	}
	for _, name := range shape.Schema().Required {
		switch value := node.Get(name); {
		case value.IsNull():
			// The default of a reference's name is "", which validation then refuses.
			if fallback := shape.Field(name).DefaultIn(node); fallback.IsScalar() && fallback.Text() == "" {
				return name
			}
		case value.Kind() == jsontree.Object && value.IsFromTemplate():
			if inside := lacking(value, shape.Field(name)); inside != "" {
				return name + "." + inside
			}
		}
	}
	isSet := func(name string) bool { return !node.Get(name).IsNull() }
	if sources := needsOneOf[typeName]; sources != nil && !slices.ContainsFunc(sources, isSet) {
		return strings.Join(sources, " or ")
	}
	// A CRD's copy of a pod spec may require more.
	return missingRequired(shape, node)
}

// lackingAnywhere is lacking for a value and everything inside it.
func lackingAnywhere(node *jsontree.Node, shape kube.Shape) string {
	if node.Kind() == jsontree.Object {
		if missing := lacking(node, shape); missing != "" {
			return missing
		}
	}
	for _, member := range node.Members() {
		if member.Value.IsScalar() {
			continue
		}
		if missing := lackingAnywhere(member.Value, shape.Field(member.Key)); missing != "" {
			return member.Key + "." + missing
		}
	}
	for i, item := range node.Items() {
		if missing := lackingAnywhere(item, shape.Item()); missing != "" {
			return strconv.Itoa(i) + "." + missing
		}
	}
	return ""
}
