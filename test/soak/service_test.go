package soak

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	probePeriod = 100 * time.Millisecond
	// endpointLag stands for the time that a change of readiness takes to reach kube-proxy.
	endpointLag = 300 * time.Millisecond
)

// service does what kube-proxy does for a Service: a new connection goes to the next ready
// replica and stays there. It never retries, so a stale endpoint costs a request.
type service struct {
	ctx     context.Context
	running sync.WaitGroup

	mu        sync.Mutex
	endpoints []string
	turn      int
}

func startService(t *testing.T, address string) *service {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	must(t, err)
	s := &service{ctx: t.Context()}
	s.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			s.running.Go(func() { s.forward(client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		s.running.Wait()
	})
	return s
}

// follow keeps the replica among the endpoints while it is ready, until it has ended.
func (s *service) follow(replica *localcluster.Webhook) {
	s.running.Go(func() {
		for listed := false; listed || !hasExited(replica); {
			if ready := replica.CheckReady(s.ctx) == nil; ready != listed {
				pause(s.ctx, endpointLag)
				s.setEndpoint(replica.Address, ready)
				listed = ready
			}
			if !pause(s.ctx, probePeriod) {
				return
			}
		}
	})
}

func (s *service) setEndpoint(address string, ready bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints = slices.DeleteFunc(s.endpoints, func(endpoint string) bool { return endpoint == address })
	if ready {
		s.endpoints = append(s.endpoints, address)
	}
}

func (s *service) readyEndpoints() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.endpoints)
}

func (s *service) nextEndpoint() (address string, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.endpoints) == 0 {
		return "", false
	}
	s.turn++
	return s.endpoints[s.turn%len(s.endpoints)], true
}

func (s *service) forward(client net.Conn) {
	defer func() { _ = client.Close() }()
	address, found := s.nextEndpoint()
	if !found {
		return
	}
	backend, err := new(net.Dialer).DialContext(s.ctx, "tcp", address)
	if err != nil {
		return
	}
	hangUp := func() { _, _ = client.Close(), backend.Close() }
	defer context.AfterFunc(s.ctx, hangUp)()
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		hangUp()
	}
	s.running.Go(func() { relay(backend, client) })
	relay(client, backend)
}
