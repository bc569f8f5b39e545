package catalog

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/schema"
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

// withoutTenants is what a catalog keeps of its contents. Each namespace's group has its own definitions.
func (c Contents) withoutTenants() Contents {
	var kept []*v1alpha1.BaseTemplate
	for _, stored := range c.Templates {
		if stored.Namespace == "" {
			kept = append(kept, stored)
		}
	}
	c.Templates = kept
	return c
}

// clusterDefinitions returns the templates that belong to no namespace, lowest layer first.
func (c Contents) clusterDefinitions() []*source.Definition {
	var definitions []*source.Definition
	for _, layer := range c.Sources {
		for _, definition := range layer.Definitions {
			if !definition.Key.IsTenant() {
				definitions = append(definitions, definition)
			}
		}
	}
	for _, stored := range c.ClusterTemplates {
		definitions = append(definitions, source.FromCluster(&stored.ObjectMeta, "", &stored.Spec))
	}
	// Only a program can give a BaseTemplate without a namespace, and it then counts as the cluster's.
	for _, stored := range c.withoutTenants().Templates {
		definitions = append(definitions, source.FromCluster(&stored.ObjectMeta, "", &stored.Spec))
	}
	return definitions
}

// tenantsInFiles returns the BaseTemplates of the sources, by namespace. Each belongs to its
// namespace's layer, above all of the cluster's.
func (c Contents) tenantsInFiles() map[string][]*source.Definition {
	byNamespace := map[string][]*source.Definition{}
	for _, layer := range c.Sources {
		for _, definition := range layer.Definitions {
			if key := definition.Key; key.IsTenant() {
				byNamespace[key.Namespace] = append(byNamespace[key.Namespace], definition)
			}
		}
	}
	return byNamespace
}

// storedTenants returns the cluster's BaseTemplates by namespace. The listed namespaces are in the
// result even if they have none.
func (c Contents) storedTenants(namespaces []string) map[string][]*source.Definition {
	byNamespace := map[string][]*source.Definition{}
	for _, namespace := range namespaces {
		byNamespace[namespace] = nil
	}
	for _, stored := range c.Templates {
		byNamespace[stored.Namespace] = append(byNamespace[stored.Namespace], source.FromCluster(&stored.ObjectMeta, stored.Namespace, &stored.Spec))
	}
	delete(byNamespace, "")
	// The oldest come first, so that a namespace's limit falls on its newest templates.
	for _, definitions := range byNamespace {
		slices.SortStableFunc(definitions, byAge)
	}
	return byNamespace
}

func byAge(a, b *source.Definition) int { return a.Created.Compare(b.Created.Time) }
