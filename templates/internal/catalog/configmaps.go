package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// This file finds the ConfigMaps that generators read.

// takeConfigMaps returns those ConfigMaps, and the definitions that remain templates: a plain manifest of
// a ConfigMap is none once a generator names it. A ConfigMap from the cluster takes the place of a file's
// of the same name.
func (c *Catalog) takeConfigMaps(definitions []*source.Definition) (*compile.ConfigMaps, []*source.Definition) {
	named := sets.New[types.NamespacedName]()
	for _, definition := range definitions {
		named.Insert(compile.ConfigMapsNamed(definition)...)
	}
	isNamed := func(definition *source.Definition) bool {
		return definition.ConfigMap != nil && named.Has(definition.ConfigMapKey())
	}

	byKey, labelled := map[types.NamespacedName]*corev1.ConfigMap{}, map[string]*corev1.ConfigMap{}
	add := func(configMaps []*corev1.ConfigMap) {
		for _, configMap := range configMaps {
			key := types.NamespacedName{Namespace: cmp.Or(configMap.Namespace, c.settings.Namespace), Name: configMap.Name}
			byKey[key] = configMap
			if _, hasLabel := configMap.Labels[v1alpha1.ParamsLabel]; hasLabel && key.Namespace == c.settings.Namespace {
				labelled[key.Name] = configMap
			}
		}
	}
	for _, layer := range c.contents.Sources {
		add(layer.ConfigMaps)
		for _, definition := range layer.Definitions {
			if isNamed(definition) {
				byKey[definition.ConfigMapKey()] = definition.ConfigMap
			}
		}
	}
	add(c.contents.ConfigMaps)

	configMaps, hash := &compile.ConfigMaps{Named: map[types.NamespacedName]*jsontree.Node{}}, sha256.New()
	for _, name := range slices.Sorted(maps.Keys(labelled)) {
		configMap := labelled[name]
		configMaps.Labelled = append(configMaps.Labelled, generator.ConfigMap{Labels: configMap.Labels, Data: jsontree.FromStringMap(configMap.Data)})
		_, _ = fmt.Fprintf(hash, "%q%q", configMap.Labels, configMap.Data)
	}
	for _, key := range slices.SortedFunc(maps.Keys(named), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }) {
		if configMap := byKey[key]; configMap != nil {
			configMaps.Named[key] = jsontree.FromStringMap(configMap.Data)
			_, _ = fmt.Fprintf(hash, "%q%q", key, configMap.Data)
		} else {
			c.missingConfigMaps = append(c.missingConfigMaps, key)
		}
	}
	c.configMapsHash = [sha256.Size]byte(hash.Sum(nil))
	return configMaps, slices.DeleteFunc(definitions, isNamed)
}

// MissingConfigMaps returns, sorted, those that a configMap generator names and the contents lack.
func (c *Catalog) MissingConfigMaps() []types.NamespacedName {
	return slices.Clone(c.missingConfigMaps)
}
