package uses

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/suggest"
	"github.com/undercoat-dev/undercoat/templates"
)

// Key identifies a template. The namespace is empty for the cluster's, in all of its layers.
type Key struct{ Namespace, Name string }

// ParseKey reads NAME or NAMESPACE/NAME.
func ParseKey(text string) Key {
	if namespace, name, isTenants := strings.Cut(text, "/"); isTenants {
		return Key{namespace, name}
	}
	return Key{Name: text}
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// Graph knows which templates depend on one, which is called the subject and need not exist any more.
// It goes by what the templates say and not by what they are linked to, because a child of a deleted
// parent is linked to nothing.
type Graph struct {
	Subject Key

	catalog *templates.Catalog
	// layers holds each key's templates, lowest first.
	layers map[Key][]templates.Info
	// steps holds, for each template that depends on the subject, the next one on a shortest way there.
	steps map[Key]step
}

// step is one template's direct dependence on another.
type step struct {
	how      How
	from, to Key
	// layer is the one of from's templates that says so.
	layer templates.Info
}

// NewGraph finds the templates that depend on the one that a user in a namespace asks for. A plain name
// means the cluster's template, unless the namespace has one of its own that is no layer over it.
func NewGraph(catalog *templates.Catalog, asked Key, namespace string) *Graph {
	g := &Graph{Subject: asked, catalog: catalog, layers: map[Key][]templates.Info{}, steps: map[Key]step{}}
	for _, info := range catalog.Templates() {
		key := Key{info.Namespace, info.Name}
		g.layers[key] = append(g.layers[key], info)
	}
	if own := (Key{namespace, asked.Name}); asked.Namespace == "" && g.has(own) && !g.isLayer(own) {
		g.Subject = own
	}

	children := map[Key][]step{}
	for _, key := range g.sortedKeys() {
		if key.Namespace != "" && g.isLayer(key) {
			lower := Key{Name: key.Name}
			children[lower] = append(children[lower], step{Layer, key, lower, g.top(key)})
		}
		for _, layer := range slices.Backward(g.layers[key]) {
			for _, name := range layer.Extends {
				parent := g.resolve(key.Namespace, name)
				children[parent] = append(children[parent], step{Extends, key, parent, layer})
			}
		}
	}
	for queue := []Key{g.Subject}; len(queue) > 0; queue = queue[1:] {
		for _, child := range children[queue[0]] {
			if !g.depends(child.from) {
				g.steps[child.from] = child
				queue = append(queue, child.from)
			}
		}
	}
	return g
}

// Exists reports whether the subject is in the catalog.
func (g *Graph) Exists() bool { return g.has(g.Subject) }

// IsBroken reports whether the subject exists and is not Ready.
func (g *Graph) IsBroken() bool { return g.Exists() && !g.top(g.Subject).Ready() }

// HidesClusterTemplate reports whether the subject is a BaseTemplate that only shares the name of one of the cluster.
func (g *Graph) HidesClusterTemplate() bool {
	return g.Subject.Namespace != "" && g.Exists() && !g.isLayer(g.Subject) && g.has(Key{Name: g.Subject.Name})
}

// Namesakes returns the BaseTemplates that only share the name of the cluster's template.
func (g *Graph) Namesakes() (keys []string) {
	for _, key := range g.sortedKeys() {
		if g.Subject.Namespace == "" && key.Name == g.Subject.Name && !g.depends(key) {
			keys = append(keys, key.String())
		}
	}
	return keys
}

// Nearest returns the templates that someone who misspelt the subject may have meant.
func (g *Graph) Nearest() (keys []string) {
	const most = 3
	all := g.sortedKeys()
	var names []string
	for _, key := range all {
		names = append(names, key.Name)
	}
	for _, name := range append([]string{g.Subject.Name}, suggest.Nearest(g.Subject.Name, names)...) {
		for _, key := range all {
			if key.Name == name && len(keys) < most {
				keys = append(keys, key.String())
			}
		}
	}
	return keys
}

func (g *Graph) sortedKeys() []Key {
	return slices.SortedFunc(maps.Keys(g.layers), func(a, b Key) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

func (g *Graph) has(key Key) bool { return len(g.layers[key]) > 0 }

// top returns the highest template of a key that the graph has.
func (g *Graph) top(key Key) templates.Info { return g.layers[key][len(g.layers[key])-1] }

// isLayer reports whether the highest template of a key lies over another of its name.
func (g *Graph) isLayer(key Key) bool {
	return g.has(key) && g.top(key).Behavior != v1alpha1.BehaviorCreate
}

func (g *Graph) depends(key Key) bool {
	_, hasStep := g.steps[key]
	return hasStep || key == g.Subject
}

// resolve returns what a name means in a namespace. Where it means nothing, it may have meant the subject.
func (g *Graph) resolve(namespace, name string) Key {
	own, clusters := Key{namespace, name}, Key{Name: name}
	if g.has(own) || own == g.Subject && !g.has(clusters) {
		return own
	}
	return clusters
}

// resolveApplied is resolve for an item of the applied annotation. The revision tells a cluster's policy
// from the tenant's template of the same name, since both can apply to one object.
func (g *Graph) resolveApplied(namespace, item string) Key {
	name, revision, _ := strings.Cut(item, "@")
	own, clusters := Key{namespace, name}, Key{Name: name}
	if slices.ContainsFunc(g.layers[clusters], func(layer templates.Info) bool { return layer.Revision == revision }) {
		return clusters
	}
	if g.has(own) || own == g.Subject {
		return own
	}
	return clusters
}

// reason says that something has a template in some way, and how that one leads to the subject.
func (g *Graph) reason(how How, key Key, at string) Reason {
	reason := Reason{How: how, Template: key.String(), At: at}
	for key != g.Subject {
		key = g.steps[key].to
		reason.Through = append(reason.Through, key.String())
	}
	return reason
}

// policyKinds returns the kinds for which the subject, or a template that depends on it, has a match.
func (g *Graph) policyKinds() map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	for key, layers := range g.layers {
		for _, layer := range layers {
			if layer.Match != nil && g.depends(key) {
				for _, target := range layer.Targets {
					kinds[target.Kind] = true
				}
			}
		}
	}
	return kinds
}

// targets returns the kinds that the subject and the templates that depend on it are for. A kind is
// among them also if the caller may not read its CRD, which leaves its templates not Ready.
func (g *Graph) targets() (kinds []schema.GroupKind) {
	for _, key := range g.sortedKeys() {
		for _, target := range g.top(key).Targets {
			if g.depends(key) && !target.Kind.Empty() {
				kinds = append(kinds, target.Kind)
			}
		}
	}
	return kinds
}

// addTemplates reports the templates that depend on the subject.
func (g *Graph) addTemplates(report *collector) {
	for _, next := range g.steps {
		report.addTemplate(next.layer, g.reason(next.how, next.to, ""))
	}
	// The cluster's layers share one key, so a layer over the library or the chart has no step.
	if g.Subject.Namespace == "" && g.isLayer(g.Subject) {
		report.addTemplate(g.top(g.Subject), g.reason(Layer, g.Subject, ""))
	}
}
