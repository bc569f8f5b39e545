package controller

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// readSlots bounds the reads in flight, both in all and for each namespace.
type readSlots struct {
	all          *semaphore.Weighted
	perNamespace int64

	mutex sync.Mutex
	// namespaces has an entry only while one of the namespace's reads runs or waits.
	namespaces map[string]*namespaceSlots
}

type namespaceSlots struct {
	*semaphore.Weighted
	users int
}

func newReadSlots(total, perNamespace int64) *readSlots {
	return &readSlots{all: semaphore.NewWeighted(total), perNamespace: perNamespace, namespaces: map[string]*namespaceSlots{}}
}

// acquire waits for one of the namespace's slots first, so that its queue holds none of the shared ones.
func (s *readSlots) acquire(ctx context.Context, namespace string) (release func(), err error) {
	own := s.join(namespace)
	if err := own.Acquire(ctx, 1); err != nil {
		s.leave(namespace)
		return nil, err
	}
	if err := s.all.Acquire(ctx, 1); err != nil {
		own.Release(1)
		s.leave(namespace)
		return nil, err
	}
	return func() {
		s.all.Release(1)
		own.Release(1)
		s.leave(namespace)
	}, nil
}

func (s *readSlots) join(namespace string) *namespaceSlots {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.namespaces[namespace] == nil {
		s.namespaces[namespace] = &namespaceSlots{Weighted: semaphore.NewWeighted(s.perNamespace)}
	}
	s.namespaces[namespace].users++
	return s.namespaces[namespace]
}

func (s *readSlots) leave(namespace string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.namespaces[namespace].users--; s.namespaces[namespace].users == 0 {
		delete(s.namespaces, namespace)
	}
}
