package controller

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// staleNamespaces collects the namespaces whose BaseTemplates the next catalog must read again.
type staleNamespaces struct {
	mutex sync.Mutex
	names sets.Set[string]
	// taken are those of the catalog that is being built.
	taken sets.Set[string]
	// follows is guarded by [Cluster.building].
	follows bool
}

// follow has the cache report each write from now on. Events come a moment after the cache has changed,
// and a catalog must include all that the cache held when its build began. An index function runs as
// part of the write, so this adds one that indexes nothing.
func (s *staleNamespaces) follow(ctx context.Context, cached client.FieldIndexer) error {
	if s.follows {
		return nil
	}
	err := cached.IndexField(ctx, &v1alpha1.BaseTemplate{}, "stale", func(template client.Object) []string {
		s.add(template.GetNamespace())
		return nil
	})
	s.follows = err == nil
	return err
}

func (s *staleNamespaces) add(namespaces ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.names == nil {
		s.names = sets.New[string]()
	}
	// A ClusterBaseTemplate has no namespace, and every catalog reads those.
	s.names.Insert(namespaces...).Delete("")
}

// take hands the namespaces to a build, which calls done when it has ended.
func (s *staleNamespaces) take() sets.Set[string] {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.taken, s.names = s.names, nil
	return s.taken.Clone()
}

func (s *staleNamespaces) done() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.taken = nil
}

// has reports whether the catalog in force may lack a write in the namespace that the cache has.
func (s *staleNamespaces) has(namespace string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.names.Has(namespace) || s.taken.Has(namespace)
}
