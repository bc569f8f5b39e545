package catalog

import (
	"maps"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// builder holds the state of one build. A group of the last catalog is taken over whole unless its
// own templates have changed, or something that they depend on.
type builder struct {
	catalog *Catalog
	// last is the catalog whose groups are taken over. It is never nil.
	last *Catalog
	// earlier are the catalogs whose compiled templates may be used again.
	earlier    []*Catalog
	configMaps *compile.ConfigMaps
	// clusterDefinitions are the templates that belong to no namespace, lowest layer first.
	clusterDefinitions []*source.Definition
	// sameKinds remembers which of the earlier schemas equal those of this catalog.
	sameKinds map[*schema.Kind]bool
	// nearest remembers which of the cluster's names look like a missing one.
	nearest map[string][]string
}

// Build never fails: a bad template is in the catalog with its problems, and harms no other. It shares
// what has not changed with the first of the earlier catalogs, and compiled templates with all of them.
// Those must come from the same options, and any may be nil.
func Build(settings *compile.Settings, contents Contents, earlier ...*Catalog) *Catalog {
	b := newBuilder(settings, contents, earlier)
	var namespaces []string
	for namespace := range b.last.tenants.all() {
		namespaces = append(namespaces, namespace)
	}
	return b.build(contents.storedTenants(namespaces))
}

// Update is [Build] for contents that hold the stored BaseTemplates of only some namespaces: those that
// are listed, and those that have any in the contents. All others keep what they have in the first of the
// earlier catalogs.
func Update(settings *compile.Settings, contents Contents, namespaces []string, earlier ...*Catalog) *Catalog {
	return newBuilder(settings, contents, earlier).build(contents.storedTenants(namespaces))
}

func newBuilder(settings *compile.Settings, contents Contents, earlier []*Catalog) *builder {
	c := &Catalog{
		settings:   settings,
		contents:   contents.withoutTenants(),
		crds:       map[runtimeschema.GroupKind]*schema.Kind{},
		namespaces: map[string]*jsontree.Node{},
		inFiles:    contents.tenantsInFiles(),
	}
	for _, layer := range contents.Sources {
		c.addCRDs(layer.CRDs)
		maps.Copy(c.namespaces, layer.Namespaces)
	}
	c.addCRDs(contents.CRDs)

	b := &builder{catalog: c, last: &Catalog{}, sameKinds: map[*schema.Kind]bool{}, nearest: map[string][]string{}}
	b.configMaps, b.clusterDefinitions = c.takeConfigMaps(c.contents.clusterDefinitions())
	if len(earlier) > 0 && earlier[0] != nil {
		b.last = earlier[0]
	}
	b.earlier = slices.DeleteFunc(slices.Clone(earlier), func(e *Catalog) bool { return e == nil || !settings.CompilesLike(e.settings) })
	return b
}

func (c *Catalog) addCRDs(crds []*schema.Kind) {
	for _, crd := range crds {
		c.crds[runtimeschema.GroupKind{Group: crd.Group, Kind: crd.Kind}] = crd
	}
}

// build takes the stored definitions of the namespaces in which they may have changed.
func (b *builder) build(stored map[string][]*source.Definition) *Catalog {
	c := b.catalog
	c.targeted = map[runtimeschema.GroupKind]int{}
	maps.Copy(c.targeted, b.last.targeted)
	b.buildCluster()

	due := sets.KeySet(stored).Union(sets.KeySet(c.inFiles)).Union(sets.KeySet(b.last.inFiles))
	changed := changesBetween(b.last.cluster, c.cluster)
	if keepsCompiled := b.keepsAllCompiled(); !keepsCompiled || len(changed.names) > 0 {
		for namespace, tenant := range b.last.tenants.all() {
			if !keepsCompiled || tenant.dependsOn(changed) {
				due.Insert(namespace)
			}
		}
	}
	rebuilt := map[string]*group{}
	for _, namespace := range sets.List(due) {
		last := b.last.tenants.get(namespace)
		definitions, isGiven := stored[namespace]
		if !isGiven {
			definitions = last.storedDefinitions()
		}
		templates := b.compileAll(slices.Concat(c.inFiles[namespace], definitions))
		if !last.holds(templates) || last.dependsOn(changed) {
			rebuilt[namespace] = b.linkTenant(templates)
			c.countTargets(last, rebuilt[namespace])
		}
	}
	c.tenants = b.last.tenants.with(rebuilt)
	return c
}

func (b *builder) buildCluster() {
	c, last := b.catalog, b.last.cluster
	templates := b.compileAll(b.clusterDefinitions)
	if last.holds(templates) {
		c.cluster = last
		return
	}
	c.cluster = b.linkCluster(templates, last.unchangedBy(templates))
	c.countTargets(last, c.cluster)
}

// countTargets follows the replacement of a group.
func (c *Catalog) countTargets(before, after *group) {
	for _, entry := range after.all() {
		for _, t := range entry.Template.Variants() {
			c.targeted[t.Target]++
		}
	}
	for _, entry := range before.all() {
		for _, t := range entry.Template.Variants() {
			if c.targeted[t.Target]--; c.targeted[t.Target] == 0 {
				delete(c.targeted, t.Target)
			}
		}
	}
}

// compileAll returns the compiled templates in the order of their definitions.
func (b *builder) compileAll(definitions []*source.Definition) []*compile.Template {
	templates := make([]*compile.Template, len(definitions))
	sizes := budget{}
	for i, definition := range definitions {
		templates[i] = sizes.compile(definition, b.compiledEarlier(definition), b.catalog.KindOf, b.catalog.settings, b.configMaps)
	}
	return templates
}
