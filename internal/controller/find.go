package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// A flood of misspelt names must not become a flood of reads. Past this rate, or after
	// liveReadTimeout, the cache's answer stands.
	liveReadsPerSecond = 50
	liveReadBurst      = 100
	liveReadTimeout    = 2 * time.Second
	// earlyLifetime ends an early read that the watch never confirms.
	earlyLifetime = 10 * time.Second
)

// Find reads a template that the watch may not have delivered yet, and adds it to the catalog.
// It reports whether the current catalog has the name.
func (c *Cluster) Find(ctx context.Context, namespace, name string) bool {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return false
	}
	has := func() bool {
		return slices.ContainsFunc(c.Current().Templates(), func(info templates.Info) bool {
			return info.Name == name && (info.Namespace == "" || info.Namespace == namespace)
		})
	}
	ctx, cancel := context.WithTimeout(ctx, liveReadTimeout)
	defer cancel()
	// Of a burst of objects that name one new template, the first finds it for the rest.
	if has() || c.liveReads.Wait(ctx) != nil {
		return has()
	}
	template, err := c.readTemplate(ctx, namespace, name)
	if err == nil && !has() {
		c.early.add(template, c.rebuild)
		if c.rebuildCatalog(ctx) != nil {
			c.rebuild.pull() // the loop tries again, and logs the error
		}
	}
	return has()
}

func (c *Cluster) readTemplate(ctx context.Context, namespace, name string) (client.Object, error) {
	if namespace != "" {
		template := &v1alpha1.BaseTemplate{}
		if err := c.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, template); !apierrors.IsNotFound(err) {
			return template, err
		}
	}
	template := &v1alpha1.ClusterBaseTemplate{}
	return template, c.live.Get(ctx, client.ObjectKey{Name: name}, template)
}

// earlyReads are the templates that were read ahead of the watch.
type earlyReads struct {
	mutex     sync.Mutex
	templates map[client.ObjectKey]client.Object
}

func newEarlyReads() *earlyReads {
	return &earlyReads{templates: map[client.ObjectKey]client.Object{}}
}

func (e *earlyReads) add(template client.Object, expired trigger) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.templates[client.ObjectKeyFromObject(template)] = template
	time.AfterFunc(earlyLifetime, func() {
		if e.forget(template) {
			expired.pull()
		}
	})
}

// forget drops the early read of this very object, and reports whether there was one.
func (e *earlyReads) forget(template client.Object) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	key := client.ObjectKeyFromObject(template)
	held, ok := e.templates[key]
	if ok = ok && held.GetUID() == template.GetUID(); ok {
		delete(e.templates, key)
	}
	return ok
}

func (e *earlyReads) list() []client.Object {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.Collect(maps.Values(e.templates))
}
