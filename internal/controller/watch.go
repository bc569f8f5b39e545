package controller

import (
	"context"
	"net/http"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// ManagerOptions returns the scheme, the mapper and the cache that a [Cluster] needs of its manager.
func ManagerOptions(names Names) (manager.Options, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(appsv1.AddToScheme, corev1.AddToScheme, eventsv1.AddToScheme, registrationv1.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return manager.Options{}, err
	}
	parameters, err := labels.Parse(v1alpha1.ParamsLabel)
	if err != nil {
		return manager.Options{}, err
	}
	// RBAC grants these objects by name, which a watch can only use through this selector.
	named := func(name string) fields.Selector { return fields.OneTermEqualSelector("metadata.name", name) }
	tenants := &tenantCache{}
	cached := cache.Options{
		ReaderFailOnMissingInformer: true,
		DefaultTransform:            slim,
		NewInformer:                 tenants.newInformer,
		ByObject: map[client.Object]cache.ByObject{
			&v1alpha1.BaseTemplate{}:                         {Transform: tenants.slim},
			&corev1.Secret{}:                                 {Field: named(names.certificates().Secret.Name), Namespaces: map[string]cache.Config{names.Namespace: {}}},
			&corev1.ConfigMap{}:                              {Label: parameters, Namespaces: map[string]cache.Config{names.Namespace: {}}},
			&registrationv1.MutatingWebhookConfiguration{}:   {Field: named(names.Configuration)},
			&registrationv1.ValidatingWebhookConfiguration{}: {Field: named(names.Configuration)},
		},
	}
	return manager.Options{
		Scheme:         scheme,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return fixedMapper(), nil },
		Cache:          cached,
		NewCache: func(config *rest.Config, options cache.Options) (cache.Cache, error) {
			inner, err := cache.New(config, options)
			return promptCache{Cache: inner}, err
		},
	}, nil
}

// promptCache stops without waiting for its informers. One that is backing off from an absent API
// server can sleep for a minute, which the manager would report as a failure to shut down.
type promptCache struct{ cache.Cache }

func (c promptCache) Start(ctx context.Context) error {
	stopped := make(chan error, 1)
	go func() { stopped <- c.Cache.Start(ctx) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
		return nil
	}
}

// fixedMapper spares discovery, so a replica that starts before its CRDs exist just waits for them.
func fixedMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	// A cache that is limited to a namespace asks for the scope of the list that it fills.
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMapList"), meta.RESTScopeNamespace)
	for kind, scope := range map[schema.GroupVersionKind]meta.RESTScope{
		crdKind:          meta.RESTScopeRoot,
		namespaceKind:    meta.RESTScopeRoot,
		runtimeClassKind: meta.RESTScopeRoot,
		corev1.SchemeGroupVersion.WithKind("ConfigMap"):                              meta.RESTScopeNamespace,
		appsv1.SchemeGroupVersion.WithKind("Deployment"):                             meta.RESTScopeNamespace,
		corev1.SchemeGroupVersion.WithKind("Secret"):                                 meta.RESTScopeNamespace,
		eventsv1.SchemeGroupVersion.WithKind("Event"):                                meta.RESTScopeNamespace,
		registrationv1.SchemeGroupVersion.WithKind("MutatingWebhookConfiguration"):   meta.RESTScopeRoot,
		registrationv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"): meta.RESTScopeRoot,
		v1alpha1.GroupVersion.WithKind("ClusterBaseTemplate"):                        meta.RESTScopeRoot,
		v1alpha1.GroupVersion.WithKind("BaseTemplate"):                               meta.RESTScopeNamespace,
	} {
		mapper.Add(kind, scope)
	}
	return mapper
}

type eventHandler = handler.TypedFuncs[client.Object, string]

// watch returns the events of one kind, as a source for a job.
func (c *Cluster) watch(kind client.Object, events eventHandler) jobSource {
	return source.TypedKind[client.Object, string](c.cached, kind, events)
}

// onAnyChange enqueues the job whenever an object comes, changes or goes.
func onAnyChange(j *job) eventHandler {
	return eventHandler{
		CreateFunc: func(context.Context, event.CreateEvent, jobQueue) { j.enqueue() },
		UpdateFunc: func(context.Context, event.UpdateEvent, jobQueue) { j.enqueue() },
		DeleteFunc: func(context.Context, event.DeleteEvent, jobQueue) { j.enqueue() },
	}
}
