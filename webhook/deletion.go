package webhook

import (
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/templates"
)

const refusesNames = "new objects that name it will be refused"

// deletionWarning says what deleting a template may break, and how to find out. Undercoat watches no
// workloads, so it cannot tell whether any names the template. The catalog may be nil.
func deletionWarning(catalog *templates.Catalog, namespace, name string) string {
	scope := "-A"
	if namespace != "" {
		scope = "-n " + namespace
	}
	effect := refusesNames
	if catalog != nil {
		effect = deletionEffect(catalog, namespace, name)
	}
	// The command comes first, because a long warning is cut short.
	return fmt.Sprintf("run `undercoat uses %s %s` to see what depends on this template: %s", name, scope, effect)
}

func deletionEffect(catalog *templates.Catalog, namespace, name string) string {
	if hasLowerLayer(catalog, namespace, name) {
		return "new objects will get only the layer beneath"
	}
	effect := refusesNames
	if isParent(catalog, namespace, name) {
		effect = "templates that extend it will not be Ready, and new objects that name it or them will be refused"
	}
	// Few objects name a policy, and those that it selects would lose it without any error.
	if layers := catalog.TemplatesNamed(namespace, name); len(layers) > 0 && layers[0].Match != nil && !layers[0].Audit {
		effect = "new objects that it selects will no longer get it; " + effect
	}
	return effect
}

// hasLowerLayer reports whether the name still means a template once the stored one is gone.
func hasLowerLayer(catalog *templates.Catalog, namespace, name string) bool {
	return slices.ContainsFunc(catalog.TemplatesNamed(namespace, name), func(layer templates.Info) bool {
		return layer.Namespace != namespace || layer.File != "" || layer.Builtin
	})
}

// isParent looks only at the template's own group, since a request must not visit every namespace.
func isParent(catalog *templates.Catalog, namespace, name string) bool {
	return slices.ContainsFunc(catalog.TemplatesIn(namespace), func(other templates.Info) bool { return slices.Contains(other.Extends, name) })
}
