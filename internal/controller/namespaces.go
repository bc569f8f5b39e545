package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

func namespaceMetadata() *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(namespaceKind)
	return object
}

// Namespace returns a namespace's name, labels and annotations, which the caller must not change,
// or nil if it does not exist. What the cache lacks is read live, and never guessed.
func (c *Cluster) Namespace(ctx context.Context, name string) (*metav1.ObjectMeta, error) {
	key, namespace := client.ObjectKey{Name: name}, namespaceMetadata()
	// Nothing is created in a namespace that is being deleted, so such an entry is its predecessor's.
	if c.cached.Get(ctx, key, namespace, client.UnsafeDisableDeepCopy) != nil || namespace.DeletionTimestamp != nil {
		var err error
		namespace, err = c.namespaceReads.Do(ctx, name, "", func(ctx context.Context) (*metav1.PartialObjectMetadata, error) {
			return c.readNamespace(ctx, key)
		})
		if apierrors.IsNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading namespace %q: %w", name, err)
		}
	}
	return &metav1.ObjectMeta{Name: name, Labels: namespace.Labels, Annotations: namespace.Annotations}, nil
}

func (c *Cluster) readNamespace(ctx context.Context, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	namespace := namespaceMetadata()
	if err := c.live.Get(ctx, key, namespace); err != nil {
		return nil, err
	}
	delete(namespace.Annotations, corev1.LastAppliedConfigAnnotation) // The cache drops it too.
	return namespace, nil
}
