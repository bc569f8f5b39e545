package live

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/templates"
)

// addConfigMaps reads, with the caller's rights, the ConfigMaps that generators name and no file gives.
// It leaves out those that the webhook may not read, if the list of the others is known.
func (c *Cluster) addConfigMaps(ctx context.Context, contents *templates.Contents, catalog *templates.Catalog, allowed []types.NamespacedName) error {
	for _, key := range catalog.MissingConfigMaps() {
		if allowed != nil && !slices.Contains(allowed, key) {
			continue
		}
		var configMap corev1.ConfigMap
		switch err := c.Client.Get(ctx, key, &configMap); {
		case apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err):
			c.configMapForbidden = true
			c.warn("you may not read the ConfigMap %s, so the templates that name it count as not Ready: give it with -t", key)
		case err != nil:
			return fmt.Errorf("reading the ConfigMap %s: %w", key, err)
		default:
			contents.ConfigMaps = append(contents.ConfigMaps, &configMap)
		}
	}
	return nil
}

// LacksRightsFor reports whether a template may be Ready in the webhook, and is not here only because the
// caller may not read a ConfigMap that it or one of its parents names.
func (c *Cluster) LacksRightsFor(catalog *templates.Catalog, info templates.Info) bool {
	if !c.configMapForbidden {
		return false
	}
	type key struct{ namespace, name string }
	seen := map[key]bool{} // Parents can form a cycle.
	for queue := []templates.Info{info}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if slices.ContainsFunc(next.Problems, func(p templates.Problem) bool { return p.Reason == templates.MissingConfigMap }) {
			return true
		}
		if next.Ready() {
			continue
		}
		// The template's own name leads to the layers beneath it.
		for _, name := range append([]string{next.Name}, next.Extends...) {
			if parent := (key{next.Namespace, name}); !seen[parent] {
				seen[parent] = true
				queue = append(queue, catalog.TemplatesNamed(next.Namespace, name)...)
			}
		}
	}
	return false
}

func targetsConfigMaps(info templates.Info) bool {
	return info.Target.Group == "" && info.Target.Kind == "ConfigMap"
}

// withoutNamedConfigMaps returns those of the files' templates that are still templates beside the live ones.
func (c *Cluster) withoutNamedConfigMaps(ctx context.Context, compiler *templates.Compiler, query Query, inFiles []templates.Info) ([]templates.Info, error) {
	warnings := c.Warnings
	contents, err := c.contentsWithFiles(ctx, query, slices.DeleteFunc(slices.Clone(inFiles), targetsConfigMaps))
	if err != nil {
		return nil, err
	}
	c.Warnings = warnings // The next read gives them again.
	together := compiler.Compile(contents).Templates()
	return slices.DeleteFunc(inFiles, func(alone templates.Info) bool {
		return !slices.ContainsFunc(together, func(info templates.Info) bool { return info.File == alone.File && info.Name == alone.Name })
	}), nil
}
