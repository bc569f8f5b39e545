package controller

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// slim drops what would double an object's size in the cache.
func slim(cached any) (any, error) {
	if object, ok := cached.(metav1.Object); ok {
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return cached, nil
}

// tenantCache keeps the cache of BaseTemplates small, since there can be tens of thousands.
type tenantCache struct {
	// store is set before the informer starts.
	store toolscache.Store
}

// newInformer makes every informer as usual, and notes the store of the BaseTemplates.
func (c *tenantCache) newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	informer := toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	if _, ok := kind.(*v1alpha1.BaseTemplate); ok {
		c.store = informer.GetStore()
	}
	return informer
}

// slim keeps only the metadata that Undercoat reads: a tenant can fill the rest, and no budget counts it.
// A write of the status ignores what is missing.
func (c *tenantCache) slim(cached any) (any, error) {
	template, ok := cached.(*v1alpha1.BaseTemplate)
	if !ok {
		return cached, nil
	}
	template.Labels, template.Annotations, template.ManagedFields = nil, nil, nil
	template.Finalizers, template.OwnerReferences = nil, nil
	// The catalog holds on to the spec that it compiled, so a write that leaves it alone must bring no second copy.
	stored, _, _ := c.store.Get(template)
	if before, ok := stored.(*v1alpha1.BaseTemplate); ok && before.UID == template.UID && before.Generation == template.Generation {
		template.Spec = before.Spec
	}
	return template, nil
}
