package controller

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

func TestTheCacheHoldsOneCopyOfASpecAndNoneOfATenantsMetadata(t *testing.T) {
	tenants := &tenantCache{store: toolscache.NewStore(toolscache.MetaNamespaceKeyFunc)}
	var last *runtime.RawExtension
	for _, write := range []struct {
		name       string
		uid        types.UID
		generation int64
		shares     bool
	}{
		{"a create", "1", 1, false},
		{"a write of the status", "1", 1, true},
		{"an edit", "1", 2, false},
		{"another template of the name", "2", 2, false},
	} {
		kept := metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: write.uid, Generation: write.generation, ResourceVersion: "7"}
		template := &v1alpha1.BaseTemplate{ObjectMeta: kept, Spec: v1alpha1.TemplateSpec{Template: &runtime.RawExtension{}}}
		template.Labels, template.Annotations = map[string]string{"a": "b"}, map[string]string{"c": "d"}
		template.Finalizers, template.OwnerReferences = []string{"e"}, make([]metav1.OwnerReference, 1)
		template.ManagedFields = make([]metav1.ManagedFieldsEntry, 1)
		if _, err := tenants.slim(template); err != nil {
			t.Fatal(err)
		}
		if shares := template.Spec.Template == last; shares != write.shares || !reflect.DeepEqual(template.ObjectMeta, kept) {
			t.Errorf("after %s, that the spec is shared is %v, and the metadata is %v", write.name, shares, template.ObjectMeta)
		}
		if err := tenants.store.Add(template); err != nil {
			t.Fatal(err)
		}
		last = template.Spec.Template
	}
}
