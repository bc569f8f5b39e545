package fair

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Semaphore bounds what is in use, both in all and for each namespace.
type Semaphore struct {
	all          *semaphore.Weighted
	perNamespace int64

	mutex sync.Mutex
	// shares has an entry only while one of the namespace's callers holds something or waits.
	shares map[string]*share
}

type share struct {
	*semaphore.Weighted
	users int
}

// NewSemaphore returns a semaphore of which one namespace can hold only a part.
func NewSemaphore(total, perNamespace int64) *Semaphore {
	return &Semaphore{all: semaphore.NewWeighted(total), perNamespace: perNamespace, shares: map[string]*share{}}
}

// Acquire waits for the namespace's share first, so that its queue is not in the others' way. An amount
// that is larger than the share takes all of it.
func (s *Semaphore) Acquire(ctx context.Context, namespace string, amount int64) (release func(), err error) {
	own, ownAmount := s.join(namespace), min(amount, s.perNamespace)
	if err := own.Acquire(ctx, ownAmount); err != nil {
		s.leave(namespace)
		return nil, err
	}
	if err := s.all.Acquire(ctx, amount); err != nil {
		own.Release(ownAmount)
		s.leave(namespace)
		return nil, err
	}
	return func() {
		s.all.Release(amount)
		own.Release(ownAmount)
		s.leave(namespace)
	}, nil
}

func (s *Semaphore) join(namespace string) *share {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.shares[namespace] == nil {
		s.shares[namespace] = &share{Weighted: semaphore.NewWeighted(s.perNamespace)}
	}
	s.shares[namespace].users++
	return s.shares[namespace]
}

func (s *Semaphore) leave(namespace string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.shares[namespace].users--; s.shares[namespace].users == 0 {
		delete(s.shares, namespace)
	}
}
