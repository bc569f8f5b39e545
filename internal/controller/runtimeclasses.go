package controller

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// A cluster has a handful of runtime classes, and the API server admits only Pods that name one of them.
	maxRuntimeClasses = 64
	// runtimeClassLifetime is how long an edit of a class can go unseen.
	runtimeClassLifetime = 10 * time.Second
)

var runtimeClassKind = nodev1.SchemeGroupVersion.WithKind("RuntimeClass")

// RuntimeClassSelector returns the node selector that a runtime class gives its Pods, which the caller
// must not change. With a context that has ended, it answers from memory or fails.
func (c *Cluster) RuntimeClassSelector(ctx context.Context, name string) (map[string]string, error) {
	if known, ok := c.classSelectors.Get(name); ok {
		return known.(map[string]string), nil
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, liveReadTimeout)
	defer cancel()
	class := &unstructured.Unstructured{}
	class.SetGroupVersionKind(runtimeClassKind)
	if err := c.live.Get(ctx, client.ObjectKey{Name: name}, class); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot read a runtime class, so its node selector stays on a Pod that gets another class")
		return nil, err
	}
	selector, _, err := unstructured.NestedStringMap(class.Object, "scheduling", "nodeSelector")
	if err != nil {
		return nil, fmt.Errorf("reading the runtime class %q: %w", name, err)
	}
	c.classSelectors.Add(name, selector, runtimeClassLifetime)
	return selector, nil
}
