package generator

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// configMap compiles the generator that names one ConfigMap. That is read now, so no request has to.
func (c *Compiler) configMap(written *jsontree.Node, path []string) generator {
	key := keyOfConfigMap(written)
	switch {
	case c.ForTenant:
		c.report(path, "is for cluster templates only, since it reads with Undercoat's rights: use a list")
	case len(content.IsDNS1123Label(key.Namespace)) > 0:
		c.report(append(slices.Clip(path), "namespace"), "is %q: write the name of a namespace, which cannot be computed", key.Namespace)
	case len(content.IsDNS1123Subdomain(key.Name)) > 0:
		c.report(append(slices.Clip(path), "name"), "is %q: write the name of a ConfigMap, which cannot be computed", key.Name)
	default:
		if data := c.ReadConfigMap(path, key); data != nil {
			c.outside = append(c.outside, data)
			return fromElements([]value{{node: data}})
		}
	}
	return none
}

func keyOfConfigMap(written *jsontree.Node) types.NamespacedName {
	return types.NamespacedName{Namespace: written.TextOf("namespace"), Name: written.TextOf("name")}
}

// ConfigMapsNamed returns the ConfigMaps that one generator names, those in its matrix or merge included.
// The generator need not be valid.
func ConfigMapsNamed(written *jsontree.Node) (keys []types.NamespacedName) {
	if key := keyOfConfigMap(written.Get("configMap")); key.Namespace != "" && key.Name != "" {
		keys = append(keys, key)
	}
	for _, kind := range []string{"matrix", "merge"} {
		for _, nested := range written.At(kind, "generators").Items() {
			keys = append(keys, ConfigMapsNamed(nested)...)
		}
	}
	return keys
}
