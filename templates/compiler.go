package templates

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Contents is everything that goes into a catalog. Nothing in it may change afterwards.
type Contents struct {
	// Sources are layers, lowest first. The cluster's templates lie above them.
	Sources          []*Source
	ClusterTemplates []*v1alpha1.ClusterBaseTemplate
	Templates        []*v1alpha1.BaseTemplate
	// CRDs are the cluster's. Only the kinds that templates target are needed.
	CRDs []*CRD
	// ConfigMaps hold parameter sets. Only those labelled undercoat.dev/params in Undercoat's namespace count.
	ConfigMaps []*corev1.ConfigMap
}

// Compiler makes catalogs, and compiles again only what changed since the last one.
// It is safe for concurrent use.
type Compiler struct {
	settings *settings

	mutex sync.Mutex
	// The units of the last catalog and of a trial after it. They are replaced, never changed.
	units, tried map[unitKey]*unit
}

// unitKey holds everything that compiling a definition depends on.
type unitKey struct {
	fromFile   *definition
	uid        types.UID
	generation int64
	kind       *schema.Kind
	configMaps [sha256.Size]byte
}

// NewCompiler checks the options.
func NewCompiler(options Options) (*Compiler, error) {
	s, err := newSettings(options)
	if err != nil {
		return nil, err
	}
	return &Compiler{settings: s}, nil
}

// Compile never fails: a bad template is in the catalog with its problems, and harms no other.
func (c *Compiler) Compile(contents Contents) *Catalog {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	catalog := build(c.settings, contents, c.units, c.tried)
	c.units, c.tried = catalog.units, nil
	return catalog
}

// Trial is [Compiler.Compile] for contents that are only to be checked, such as a part of the next
// catalog. The compiler forgets nothing, and the next catalog shares what was compiled.
func (c *Compiler) Trial(contents Contents) *Catalog {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	catalog := build(c.settings, contents, c.units, c.tried)
	c.tried = catalog.units
	return catalog
}

func build(s *settings, contents Contents, earlier, tried map[unitKey]*unit) *Catalog {
	catalog := &Catalog{
		settings: s, contents: contents,
		units:      make(map[unitKey]*unit, len(earlier)),
		crds:       map[runtimeschema.GroupKind]*schema.Kind{},
		namespaces: map[string]*jsontree.Node{},
	}
	for _, source := range contents.Sources {
		catalog.addCRDs(source.crds)
		for name, metadata := range source.namespaces {
			catalog.namespaces[name] = metadata
		}
	}
	catalog.addCRDs(contents.CRDs)

	configMaps, fingerprint := contents.parameterMaps(s.Namespace)
	var units []*unit
	for _, d := range contents.definitions() {
		k := unitKey{uid: d.uid, generation: d.generation, kind: catalog.kindOf(d.targetKind())}
		if d.uid == "" {
			k.fromFile = d
		}
		if d.mayReadConfigMaps() {
			k.configMaps = fingerprint
		}
		u := cmp.Or(earlier[k], tried[k])
		if u == nil {
			u = compileUnit(d, k.kind, s, configMaps)
		}
		catalog.units[k] = u
		units = append(units, u)
	}
	catalog.resolve(units)
	return catalog
}

// definitions returns the layers' templates, lowest first.
func (c Contents) definitions() []*definition {
	all := slices.Clone(library().definitions)
	for _, source := range c.Sources {
		all = append(all, source.definitions...)
	}
	for _, t := range c.ClusterTemplates {
		all = append(all, clusterDefinition(&t.ObjectMeta, "", &t.Spec))
	}
	// Oldest first, so that a namespace's limit falls on its newest.
	for _, t := range slices.SortedStableFunc(slices.Values(c.Templates), func(a, b *v1alpha1.BaseTemplate) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	}) {
		all = append(all, clusterDefinition(&t.ObjectMeta, t.Namespace, &t.Spec))
	}
	// A BaseTemplate in a file belongs to its namespace's layer, above all of the cluster's.
	slices.SortStableFunc(all, func(a, b *definition) int {
		return cmp.Compare(min(len(a.key.namespace), 1), min(len(b.key.namespace), 1))
	})
	return all
}

// parameterMaps returns the ConfigMaps by name, the cluster's in place of the files', and their hash.
func (c Contents) parameterMaps(namespace string) ([]generator.ConfigMap, [sha256.Size]byte) {
	var all []*corev1.ConfigMap
	for _, source := range c.Sources {
		all = append(all, source.configMaps...)
	}
	byName := map[string]*corev1.ConfigMap{}
	for _, configMap := range append(all, c.ConfigMaps...) {
		if _, labelled := configMap.Labels[v1alpha1.ParamsLabel]; labelled && cmp.Or(configMap.Namespace, namespace) == namespace {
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
