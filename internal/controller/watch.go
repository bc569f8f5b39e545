package controller

import (
	"context"
	"fmt"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// connect returns a client that reads from the API server, and a cache that is not yet started.
func connect(config *rest.Config, names Names) (client.Client, cache.Cache, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(corev1.AddToScheme, registrationv1.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, nil, err
	}
	mapper := fixedMapper()
	live, err := client.New(config, client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, nil, err
	}
	parameters, err := labels.Parse(v1alpha1.ParamsLabel)
	if err != nil {
		return nil, nil, err
	}
	// RBAC grants these objects by name, which a watch can only use through this selector.
	named := func(name string) fields.Selector { return fields.OneTermEqualSelector("metadata.name", name) }
	cached, err := cache.New(config, cache.Options{
		Scheme:                      scheme,
		Mapper:                      mapper,
		ReaderFailOnMissingInformer: true,
		DefaultTransform:            slim,
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Secret{}:    {Field: named(names.certificates().Secret.Name), Namespaces: map[string]cache.Config{names.Namespace: {}}},
			&corev1.ConfigMap{}: {Label: parameters, Namespaces: map[string]cache.Config{names.Namespace: {}}},
			&registrationv1.MutatingWebhookConfiguration{}:   {Field: named(names.Configuration)},
			&registrationv1.ValidatingWebhookConfiguration{}: {Field: named(names.Configuration)},
		},
	})
	return live, cached, err
}

// fixedMapper spares discovery, so a replica that starts before its CRDs exist just waits for them.
func fixedMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	// A cache that is limited to a namespace asks for the scope of the list that it fills.
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMapList"), meta.RESTScopeNamespace)
	for kind, scope := range map[schema.GroupVersionKind]meta.RESTScope{
		crdKind:       meta.RESTScopeRoot,
		namespaceKind: meta.RESTScopeRoot,
		corev1.SchemeGroupVersion.WithKind("ConfigMap"):                              meta.RESTScopeNamespace,
		corev1.SchemeGroupVersion.WithKind("Secret"):                                 meta.RESTScopeNamespace,
		registrationv1.SchemeGroupVersion.WithKind("MutatingWebhookConfiguration"):   meta.RESTScopeRoot,
		registrationv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"): meta.RESTScopeRoot,
		v1alpha1.GroupVersion.WithKind("ClusterBaseTemplate"):                        meta.RESTScopeRoot,
		v1alpha1.GroupVersion.WithKind("BaseTemplate"):                               meta.RESTScopeNamespace,
	} {
		mapper.Add(kind, scope)
	}
	return mapper
}

// slim drops what would double an object's size in the cache.
func slim(cached any) (any, error) {
	if object, ok := cached.(metav1.Object); ok {
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return cached, nil
}

// watch pulls the triggers whenever an object of the kind comes, changes or goes.
func watch(ctx context.Context, cached cache.Cache, kind client.Object, triggers ...trigger) error {
	pull := func(any) {
		for _, t := range triggers {
			t.pull()
		}
	}
	return handle(ctx, cached, kind, toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    afterTheFirstList(pull),
		UpdateFunc: func(_, object any) { pull(object) },
		DeleteFunc: pull,
	})
}

// afterTheFirstList spares a pass for each object that was there at the start. Every loop's first
// pass waits for the cache, and so sees them all.
func afterTheFirstList(added func(object any)) func(any, bool) {
	return func(object any, inFirstList bool) {
		if !inFirstList {
			added(object)
		}
	}
}

func handle(ctx context.Context, cached cache.Cache, kind client.Object, handler toolscache.ResourceEventHandler) error {
	informer, err := cached.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
	if err == nil {
		_, err = informer.AddEventHandler(handler)
	}
	if err != nil {
		return fmt.Errorf("watching %T: %w", kind, err)
	}
	return nil
}
