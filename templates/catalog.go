package templates

import (
	"cmp"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Catalog is a set of compiled templates. It never changes, and is safe for concurrent use.
type Catalog struct {
	settings *settings
	contents Contents
	units    map[unitKey]*unit

	crds       map[runtimeschema.GroupKind]*schema.Kind
	namespaces map[string]*jsontree.Node // metadata of the stand-ins

	templates []*template // in the order of their layers
	byKey     map[key]*template
	policies  map[scope]*policyIndex
	targeted  map[runtimeschema.GroupKind]bool
}

// Info describes one template of a catalog.
type Info struct {
	// Namespace is empty for all but BaseTemplates.
	Name, Namespace string
	// File and Line are set for a template from a file, UID and Generation for one from the cluster.
	File       string
	Line       int
	UID        types.UID
	Generation int64

	Target runtimeschema.GroupKind
	// Resource is the target's plural, or empty while its CRD is missing.
	Resource string
	Revision string
	Problems []Problem

	// Match is the match in force: nil while the template is not Ready, or lies under a higher layer.
	Match *v1alpha1.Match
	// Audit is set for a template that changes nothing, and Builtin for one of the library.
	Audit, Builtin bool
}

// Ready reports whether the template can be used.
func (i Info) Ready() bool { return len(i.Problems) == 0 }

// Templates lists every template, lowest layer first.
func (c *Catalog) Templates() []Info {
	infos := make([]Info, len(c.templates))
	for i, t := range c.templates {
		infos[i] = Info{
			Name: t.key.name, Namespace: t.key.namespace,
			File: t.file, Line: t.lineOf(), UID: t.uid, Generation: t.generation,
			Target: t.target, Revision: t.revision, Problems: slices.Clone(t.problems),
			Audit: t.ready() && !t.changes(), Builtin: t.builtin,
		}
		if t.inForce {
			infos[i].Match = t.match.written.DeepCopy()
			if t.audit {
				infos[i].Match.FailurePolicy = v1alpha1.FailurePolicyIgnore
			}
		}
		if t.kind != nil {
			infos[i].Resource = t.kind.Resource
		}
	}
	return infos
}

// AnnotationKeys returns every annotation that names templates.
func (c *Catalog) AnnotationKeys() []string {
	keys := make([]string, len(c.settings.annotations))
	for i, a := range c.settings.annotations {
		keys[i] = a.Key
	}
	return keys
}

// SandboxKinds returns every kind on which a Pod template may be named, sorted.
func (c *Catalog) SandboxKinds() []runtimeschema.GroupKind {
	var kinds []runtimeschema.GroupKind
	for kind := range c.settings.sandboxes {
		kinds = append(kinds, kind)
	}
	slices.SortFunc(kinds, func(a, b runtimeschema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	return kinds
}

// ExcludedNamespaces returns the namespaces in which no match applies, Undercoat's own among them.
func (c *Catalog) ExcludedNamespaces() []string { return slices.Clone(c.settings.excluded) }

func (c *Catalog) addCRDs(crds []*CRD) {
	for _, crd := range crds {
		c.crds[runtimeschema.GroupKind{Group: crd.kind.Group, Kind: crd.kind.Kind}] = crd.kind
	}
}

func (c *Catalog) kindOf(kind runtimeschema.GroupKind) *schema.Kind {
	if builtin := schema.Builtin(kind.Group, kind.Kind); builtin != nil {
		return builtin
	}
	return c.crds[kind]
}

// lookup returns what a name means in a namespace, or nil.
func (c *Catalog) lookup(namespace, name string) *template {
	if t := c.byKey[key{namespace, name}]; t != nil {
		return t
	}
	return c.byKey[key{name: name}]
}

// namesIn lists the names that a namespace can see.
func (c *Catalog) namesIn(namespace string) []string {
	var names []string
	for k := range c.byKey {
		if k.namespace == "" || k.namespace == namespace {
			names = append(names, k.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
