package conflict

import (
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Conflict is a template's value that is left out because the object would be invalid with it.
type Conflict struct {
	Template string
	Path     string
	Reason   string
}

func (c Conflict) String() string {
	return fmt.Sprintf("template %q: %s is left out: %s", c.Template, c.Path, c.Reason)
}

// Options are what Resolve must know besides the object.
type Options struct {
	Arrival authorship.Arrival
	// Rank is higher for the template that wins.
	Rank func(*jsontree.Origin) int
	// ClaimedVolumes are the volumes that a controller will add, such as a StatefulSet's claims.
	ClaimedVolumes []string
	// StoredPod is the Pod that an update changes. It is nil for a new object, and for other kinds.
	StoredPod *jsontree.Node
}

// Resolve returns a merged object without the templates' values that conflict, and the conflicts.
// It reads only the parts that the merge has touched: see jsontree.Provenance.
func Resolve(merged *jsontree.Node, shape kube.Shape, options Options) (*jsontree.Node, []Conflict) {
	r := resolver{arrival: options.Arrival, rank: options.Rank, claimedVolumes: options.ClaimedVolumes, storedPod: options.StoredPod}
	path := kube.NewPath()
	resolved := r.visit(r.withoutIncomplete(merged, shape, path, false), shape, path)
	if rulesByType[shape.TypeName()] != nil && resolved.IsTouched() {
		// Rules reach their map through its parent, so the root gets one, in which its key is "".
		parent := jsontree.NewObject(jsontree.Member{Value: resolved})
		resolved = r.applyRules(parent, "", shape, nil).Get("")
	}
	return resolved, r.conflicts
}

// resolver is the state of one call of Resolve.
type resolver struct {
	arrival        authorship.Arrival
	rank           func(*jsontree.Origin) int
	claimedVolumes []string
	storedPod      *jsontree.Node
	conflicts      []Conflict
	// scope is that of the map whose rules are running.
	scope scope
}

// visit returns node without its conflicts, or nil if nothing of it is left. It stops at a pod spec,
// whose rules cover everything inside it.
func (r *resolver) visit(node *jsontree.Node, shape kube.Shape, path kube.Path) *jsontree.Node {
	if node.IsScalar() || !node.IsTouched() || shape.InPod() {
		return node
	}
	if node.Kind() == jsontree.Array {
		return unlessEmptied(node, node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			return r.visit(item, shape.Item(), append(path, kube.Step{Item: item, Index: i}))
		}))
	}
	return r.visitMap(node, shape, path)
}

// visitMap resolves what lies deeper first, and then applies the rules of each map that node holds.
func (r *resolver) visitMap(node *jsontree.Node, shape kube.Shape, path kube.Path) *jsontree.Node {
	r.claimedVolumes = append(slices.Clip(r.claimedVolumes), kube.ClaimedVolumes(node)...)
	visited := node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if !value.IsTouched() {
			return value
		}
		if kept := r.visit(value, shape.Field(key).Seeing(value), append(path, kube.Step{Key: key})); kept != nil {
			return kept
		}
		return asArrived(node, key)
	})

	// A template's annotation or label can conflict with a spec that no template has touched.
	annotated := node.At("metadata", "annotations").IsTouched()
	labels := node.At("metadata", "labels")
	for _, member := range visited.Members() {
		labelled := labels.IsTouched() && member.Key == "spec" && readsOwnLabels(labels, member.Value)
		if member.Value.Kind() == jsontree.Object && (annotated || labelled || member.Value.IsTouched()) {
			visited = r.applyRules(visited, member.Key, shape.Field(member.Key).Seeing(member.Value), path)
		}
	}

	if missing := missingRequired(shape, visited); missing != "" && node.IsFromTemplate() {
		r.reportIncomplete(node, path, missing)
		return nil
	}
	return unlessEmptied(node, visited)
}

// missingRequired returns a required field that the map lacks, or "". It goes by CRDs alone:
// withoutIncomplete has dealt with the built-in types.
func missingRequired(shape kube.Shape, node *jsontree.Node) string {
	if shape.IsBuiltin() || shape.Served() == nil {
		return ""
	}
	for _, name := range shape.Served().Required {
		value, at := node.Get(name), shape.Field(name)
		if value.IsNull() && at.DefaultIn(node) == nil {
			return name
		}
		// visit does not enter a pod spec, so one that a template made is checked from here.
		if value.IsFromTemplate() && at.InPod() && missingRequired(at, value) != "" {
			return name
		}
	}
	return ""
}

// applyRules removes values until no rule finds a conflict in the map at one key of parent. It
// returns what is left of parent, since a rule may also remove from the metadata beside the map.
// The shape is the map's, and the path is the parent's.
func (r *resolver) applyRules(parent *jsontree.Node, key string, shape kube.Shape, path kube.Path) *jsontree.Node {
	rules := rulesByType[shape.TypeName()]
	if len(rules) == 0 {
		return parent
	}
	s := &r.scope
	*s = scope{resolver: r, shape: shape, key: key, parentPath: path}
	turns, shortcutAt := 0, firstShortcut
	for next, rank := s.nextRule(parent, rules); next != nil; next, rank = s.nextRule(parent, rules) {
		if turns++; turns == shortcutAt {
			if resolved := s.enforceAllAtOnce(parent, rules); resolved != nil {
				parent = resolved
				break
			}
			shortcutAt *= 2
		}
		if parent = s.enforce(parent, next, rank); parent == nil {
			return nil
		}
	}
	if shape.IsPodSpec() && r.precedesDerivedPodRequests(shape) {
		return keepDerivedPodRequests(parent, key)
	}
	return parent
}

// without removes the values at these paths, and puts back the defaults that they had replaced.
func without(node *jsontree.Node, paths []kube.Path) *jsontree.Node {
	beneath := map[kube.Step][]kube.Path{}
	for _, path := range paths {
		if len(path) == 0 {
			return nil
		}
		step := kube.Step{Key: path[0].Key, Index: path[0].Index}
		beneath[step] = append(beneath[step], path[1:])
	}
	if len(beneath) == 0 {
		return node
	}
	if node.Kind() == jsontree.Array {
		return unlessEmptied(node, node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			return without(item, beneath[kube.Step{Index: i}])
		}))
	}
	return unlessEmptied(node, node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if kept := without(value, beneath[kube.Step{Key: key}]); kept != nil {
			return kept
		}
		return asArrived(node, key)
	}))
}

// asArrived returns what the object had at a key of parent before the merge, or nil.
func asArrived(parent *jsontree.Node, key string) *jsontree.Node {
	if !parent.IsOwn() {
		return nil
	}
	return parent.Base().Get(key)
}

// unlessEmptied returns after, or nil if it is a template's map or list that has lost all it held.
func unlessEmptied(before, after *jsontree.Node) *jsontree.Node {
	if after != before && after.Len() == 0 && before.IsFromTemplate() {
		return nil
	}
	return after
}
