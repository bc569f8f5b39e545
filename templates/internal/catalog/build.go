package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// Contents is everything that goes into a catalog. Nothing in it may change afterwards.
type Contents struct {
	// Sources are layers, lowest first, starting with the library. The cluster's templates lie above them.
	Sources          []*source.Source
	ClusterTemplates []*v1alpha1.ClusterBaseTemplate
	Templates        []*v1alpha1.BaseTemplate
	CRDs             []*schema.Kind
	ConfigMaps       []*corev1.ConfigMap
}

// Cache holds the compiled templates of one catalog, so that the next compiles only what changed.
// It is never written once that catalog has been built.
type Cache map[cacheKey]*compile.Template

// cacheKey holds everything that compiling a definition depends on.
type cacheKey struct {
	// A stored template is known by its UID and generation, and any other by its pointer.
	definition *source.Definition
	uid        types.UID
	generation int64

	settings   *compile.Settings
	kind       *schema.Kind
	configMaps [sha256.Size]byte
}

// Cache returns the catalog's compiled templates.
func (c *Catalog) Cache() Cache { return c.cache }

// Build never fails: a bad template is in the catalog with its problems, and harms no other.
func Build(settings *compile.Settings, contents Contents, earlier ...Cache) *Catalog {
	c := &Catalog{
		settings:   settings,
		contents:   contents,
		crds:       map[runtimeschema.GroupKind]*schema.Kind{},
		namespaces: map[string]*jsontree.Node{},
	}
	for _, layer := range contents.Sources {
		c.addCRDs(layer.CRDs)
		maps.Copy(c.namespaces, layer.Namespaces)
	}
	c.addCRDs(contents.CRDs)
	c.link(c.compileAll(earlier))
	c.indexPolicies()
	return c
}

func (c *Catalog) addCRDs(crds []*schema.Kind) {
	for _, crd := range crds {
		c.crds[runtimeschema.GroupKind{Group: crd.Group, Kind: crd.Kind}] = crd
	}
}

// compileAll returns the compiled templates in the order of their layers.
func (c *Catalog) compileAll(earlier []Cache) []*compile.Template {
	configMaps, configMapsHash := c.contents.parameterConfigMaps(c.settings.Namespace)
	definitions := c.contents.definitions()
	templates := make([]*compile.Template, len(definitions))
	c.cache = make(Cache, len(definitions))
	sizes := budget{}
	for i, definition := range definitions {
		key := cacheKey{uid: definition.UID, generation: definition.Generation, settings: c.settings, kind: c.KindOf(definition.Target())}
		if definition.UID == "" {
			key.definition = definition
		}
		if compile.ReadsConfigMaps(definition) {
			key.configMaps = configMapsHash
		}
		for _, cache := range earlier {
			templates[i] = cmp.Or(templates[i], cache[key])
		}
		templates[i] = sizes.compile(definition, templates[i], key.kind, c.settings, configMaps)
		c.cache[key] = templates[i]
	}
	return templates
}

// definitions returns the templates of all layers, lowest first.
func (c Contents) definitions() []*source.Definition {
	var cluster, tenants []*source.Definition
	for _, layer := range c.Sources {
		for _, definition := range layer.Definitions {
			// A BaseTemplate in a file belongs to its namespace's layer, above all of the cluster's.
			if definition.Key.IsTenant() {
				tenants = append(tenants, definition)
			} else {
				cluster = append(cluster, definition)
			}
		}
	}
	for _, stored := range c.ClusterTemplates {
		cluster = append(cluster, source.FromCluster(&stored.ObjectMeta, "", &stored.Spec))
	}
	// The oldest come first, so that a namespace's limit falls on its newest templates.
	byAge := func(a, b *v1alpha1.BaseTemplate) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }
	for _, stored := range slices.SortedStableFunc(slices.Values(c.Templates), byAge) {
		tenants = append(tenants, source.FromCluster(&stored.ObjectMeta, stored.Namespace, &stored.Spec))
	}
	return append(cluster, tenants...)
}

// parameterConfigMaps returns the ConfigMaps that hold parameter sets, sorted by name, and a hash of
// them all. One from the cluster takes the place of a file's of the same name.
func (c Contents) parameterConfigMaps(namespace string) ([]generator.ConfigMap, [sha256.Size]byte) {
	var all []*corev1.ConfigMap
	for _, layer := range c.Sources {
		all = append(all, layer.ConfigMaps...)
	}
	byName := map[string]*corev1.ConfigMap{}
	for _, configMap := range append(all, c.ConfigMaps...) {
		_, labelled := configMap.Labels[v1alpha1.ParamsLabel]
		if labelled && cmp.Or(configMap.Namespace, namespace) == namespace {
			byName[configMap.Name] = configMap
		}
	}
	var sorted []generator.ConfigMap
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		configMap := byName[name]
		sorted = append(sorted, generator.ConfigMap{Labels: configMap.Labels, Data: jsontree.FromStringMap(configMap.Data)})
		_, _ = fmt.Fprintf(hash, "%q%q", configMap.Labels, configMap.Data)
	}
	return sorted, [sha256.Size]byte(hash.Sum(nil))
}
