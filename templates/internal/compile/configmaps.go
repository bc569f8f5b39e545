package compile

import (
	"bytes"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// ConfigMaps are those that generators can read. Nil has none.
type ConfigMaps struct {
	// Labelled are those that the configMaps generator chooses from, in the order of their names.
	Labelled []generator.ConfigMap
	// Named holds the data of those that a configMap generator names.
	Named map[types.NamespacedName]*jsontree.Node
}

// ReadsConfigMaps reports whether compiling the definition may depend on ConfigMaps.
func ReadsConfigMaps(definition *source.Definition) bool {
	if definition.Spec == nil || definition.Key.IsTenant() {
		return false
	}
	return slices.ContainsFunc(definition.Spec.Generators, func(g v1alpha1.Generator) bool {
		return g.ConfigMaps != nil || g.ConfigMap != nil || g.Matrix != nil || g.Merge != nil
	})
}

// ConfigMapsNamed returns those that the definition's configMap generators name.
func ConfigMapsNamed(definition *source.Definition) (keys []types.NamespacedName) {
	if !ReadsConfigMaps(definition) {
		return nil
	}
	for _, g := range definition.Spec.Generators {
		if g.ConfigMap != nil && g.ConfigMap.Namespace != "" && g.ConfigMap.Name != "" {
			keys = append(keys, types.NamespacedName(*g.ConfigMap))
		}
		var nested []runtime.RawExtension
		if g.Matrix != nil {
			nested = g.Matrix.Generators
		} else if g.Merge != nil {
			nested = g.Merge.Generators
		}
		for _, written := range nested {
			// Every catalog asks this of every cluster template, so only those that may name one are parsed.
			if !bytes.Contains(written.Raw, []byte(`"configMap"`)) {
				continue
			}
			if tree, err := jsontree.Parse(written.Raw); err == nil {
				keys = append(keys, generator.ConfigMapsNamed(tree)...)
			}
		}
	}
	return keys
}

// readConfigMap returns a ConfigMap's data, or reports why there is none and returns nil.
func (c *compiler) readConfigMap(configMaps *ConfigMaps, at []string, key types.NamespacedName) *jsontree.Node {
	var problem source.Problem
	switch allowed := c.settings.ReadConfigMaps; {
	case allowed != nil && !slices.Contains(allowed, key):
		problem = c.template.Definition.Problem(at, "Undercoat may not read the ConfigMap %s: add {namespace: %s, name: %s} to the chart's readConfigMaps",
			key, key.Namespace, key.Name)
		problem.Reason = source.UnlistedConfigMap
	case configMaps.Named[key] == nil:
		problem = c.template.Definition.Problem(at, "the ConfigMap %s does not exist or cannot be read: create it, or offline give it with -t", key)
		problem.Reason, problem.Pending = source.MissingConfigMap, true
	default:
		return configMaps.Named[key]
	}
	c.add([]source.Problem{problem})
	return nil
}
