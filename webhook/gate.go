package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// freeBytes of a body are read without asking for room. Most Pods fit, and a client that sends
	// nothing holds none.
	freeBytes = 16 << 10
	// Bodies up to mediumBytes have room of their own, so that large ones hold up no ordinary Pod.
	mediumBytes         = 256 << 10
	mediumBytesInFlight = 16 << 20
	// largeBytesInFlight lets one request of the largest size in at a time. At its peak a request
	// takes up to about twenty times its size.
	largeBytesInFlight = templates.MaxRequestBytes + 1<<20
	// A client that holds room must send each chunk in time.
	chunkBytes   = 1 << 20
	chunkTimeout = 1500 * time.Millisecond
)

var errBusy = errors.New("no room for the request")

// gate bounds the memory of the requests in flight. The others wait, unread.
type gate struct {
	medium, large *semaphore.Weighted
	// working holds a token for each work slot in use. Nothing waits while it holds one.
	working chan struct{}
}

func newGate() *gate {
	return &gate{
		medium: semaphore.NewWeighted(mediumBytesInFlight),
		large:  semaphore.NewWeighted(largeBytesInFlight),
		// Each request that works holds a tree, and may spend a budget for computed values.
		working: make(chan struct{}, min(16, 4*runtime.GOMAXPROCS(0))),
	}
}

// read puts the body in the buffer. Call leave when the request has been answered, whatever the error.
func (g *gate) read(ctx context.Context, buffer *bytes.Buffer, w http.ResponseWriter, r *http.Request) (leave func(), err error) {
	leave = func() {}
	body := http.MaxBytesReader(w, r.Body, templates.MaxRequestBytes)
	if read, err := buffer.ReadFrom(io.LimitReader(body, freeBytes)); err != nil || read < freeBytes {
		return leave, err
	}
	size, room := r.ContentLength, g.medium
	if size < 0 {
		size = templates.MaxRequestBytes
	}
	if size > mediumBytes {
		room = g.large
	}
	if room.Acquire(ctx, size) != nil {
		return leave, errBusy
	}
	leave = func() {
		if buffer.Cap() > largeBytesInFlight/4 {
			runtime.GC() // The garbage of two very large requests must never add up.
		}
		room.Release(size)
	}
	buffer.Grow(int(max(0, r.ContentLength-freeBytes)) + bytes.MinRead)
	connection := http.NewResponseController(w)
	for read := int64(chunkBytes); read == chunkBytes && err == nil; {
		_ = connection.SetReadDeadline(time.Now().Add(chunkTimeout)) // Only a test's recorder has no deadline.
		read, err = buffer.ReadFrom(io.LimitReader(body, chunkBytes))
	}
	if err == nil { // The server goes on reading, to see the client hang up.
		_ = connection.SetReadDeadline(time.Time{})
	}
	return leave, err
}

// startWork takes a work slot. A free slot is taken even after the deadline, because a refusal with
// its reason is a better answer than "busy".
func (g *gate) startWork(ctx context.Context) bool {
	select {
	case g.working <- struct{}{}:
		return true
	default:
	}
	select {
	case g.working <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (g *gate) endWork() { <-g.working }
