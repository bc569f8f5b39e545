package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// These limit the reads for changes to ClusterBaseTemplates. What tenants cause is limited by namespace.
	liveReadsPerSecond = 50
	liveReadBurst      = 100
	// liveReadTimeout includes the wait for a read's turn.
	liveReadTimeout = 2 * time.Second
	// earlyLifetime ends an early read that the watch never confirms.
	earlyLifetime = 10 * time.Second
)

// Find reads the templates of a name that the watch may not have delivered yet, and adds them to
// the catalog. It reports whether the current catalog has more of them than the lacking one.
func (c *Cluster) Find(ctx context.Context, lacking *templates.Catalog, namespace, name string) bool {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return false
	}
	had := storedLayers(lacking, namespace, name)
	// That a name is missing is never remembered, because its template may be created at any moment. A
	// flood of one misspelt name shares its reads instead. If a read fails, the cache's answer stands.
	_, _ = c.templateReads.Do(ctx, namespace, fmt.Sprintf("%s %q", name, had), func(ctx context.Context) (struct{}, error) {
		c.readLackingLayers(ctx, namespace, name, had)
		return struct{}{}, nil
	})
	return c.hasMoreLayers(namespace, name, had)
}

// readLackingLayers stops as soon as the catalog has gained a layer, by this read or in any other way.
func (c *Cluster) readLackingLayers(ctx context.Context, namespace, name string, had []string) {
	for _, layer := range slices.Compact([]string{namespace, ""}) {
		if slices.Contains(had, layer) || c.hasMoreLayers(namespace, name, had) {
			continue
		}
		template, _ := emptyTemplate(layer)
		if c.live.Get(ctx, client.ObjectKey{Namespace: layer, Name: name}, template) != nil || c.hasMoreLayers(namespace, name, had) {
			continue
		}
		c.early.add(template, c.catalogJob.enqueue)
		if c.rebuildCatalog(ctx) != nil {
			c.catalogJob.enqueue() // The job tries again, and logs the error.
		}
	}
}

func (c *Cluster) hasMoreLayers(namespace, name string, had []string) bool {
	return len(storedLayers(c.Current(), namespace, name)) > len(had)
}

// storedLayers lists where a catalog has the name from the cluster: the namespace, "" or both.
func storedLayers(catalog *templates.Catalog, namespace, name string) []string {
	var layers []string
	for _, info := range catalog.TemplatesNamed(namespace, name) {
		if info.UID != "" {
			layers = append(layers, info.Namespace)
		}
	}
	return layers
}

// earlyReads are the templates that were read ahead of the watch.
type earlyReads struct {
	mutex     sync.Mutex
	templates map[client.ObjectKey]client.Object
}

func newEarlyReads() *earlyReads {
	return &earlyReads{templates: map[client.ObjectKey]client.Object{}}
}

func (e *earlyReads) add(template client.Object, onExpiry func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.templates[client.ObjectKeyFromObject(template)] = template
	time.AfterFunc(earlyLifetime, func() {
		if e.forget(template) {
			onExpiry()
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
