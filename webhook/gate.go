package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"time"

	"github.com/undercoat-dev/undercoat/internal/fair"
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
	// namespaceBytesInFlight is one namespace's share of either room. A larger body takes the whole share.
	namespaceBytesInFlight = 1 << 20
	// A client that holds room must send each chunk in time.
	chunkBytes   = 1 << 20
	chunkTimeout = 1500 * time.Millisecond
)

var errBusy = errors.New("no room for the request")

// gate bounds the memory and the work of the requests in flight, and shares both among namespaces.
type gate struct {
	medium, large *fair.Semaphore
	// slots are where requests are worked on. Nothing waits while it holds one.
	slots *fair.Scheduler
}

func newGate() *gate {
	return &gate{
		medium: fair.NewSemaphore(mediumBytesInFlight, namespaceBytesInFlight),
		large:  fair.NewSemaphore(largeBytesInFlight, namespaceBytesInFlight),
		slots:  fair.NewScheduler(runtime.GOMAXPROCS(0)),
	}
}

// visit is what one request holds of the gate.
type visit struct {
	namespace string
	// work is nil until the request's namespace is known.
	work *fair.Request
	// releaseRoom is nil for a body that needs no room.
	releaseRoom   func()
	waitedForRoom time.Duration
}

// enter puts the body in the buffer. From the time due on, the request is no longer paused in favour
// of other namespaces. Call leave when the request has been answered, whatever the error.
func (g *gate) enter(ctx context.Context, due time.Time, buffer *bytes.Buffer, w http.ResponseWriter, r *http.Request) (visit, error) {
	body := http.MaxBytesReader(w, r.Body, templates.MaxRequestBytes)
	read, err := buffer.ReadFrom(io.LimitReader(body, freeBytes))
	if err != nil {
		return visit{}, err
	}
	v := visit{namespace: fair.PeekNamespace(buffer.Bytes())}
	size, room := r.ContentLength, g.medium
	if read < freeBytes {
		size = read
	} else if size < 0 {
		size = templates.MaxRequestBytes
	}
	if size > mediumBytes {
		room = g.large
	}
	// A large body would keep others out of the room during a pause, and cluster objects are not a tenant's.
	if room == g.large || v.namespace == fair.ClusterScope {
		due = time.Time{}
	}
	if v.work = g.slots.Enter(v.namespace, due); v.work == nil {
		return v, errBusy
	}
	if read < freeBytes {
		return v, nil
	}

	if v.namespace == fair.UnknownNamespace {
		// A very long name hides the namespace. Such requests go one at a time, or they would be a second share.
		size = max(size, namespaceBytesInFlight)
	}
	asked := time.Now()
	v.releaseRoom, err = room.Acquire(ctx, v.namespace, size)
	v.waitedForRoom = time.Since(asked)
	if err != nil {
		return v, errBusy
	}
	buffer.Grow(int(max(0, r.ContentLength-freeBytes)) + bytes.MinRead)
	return v, readInChunks(buffer, body, http.NewResponseController(w))
}

func readInChunks(buffer *bytes.Buffer, body io.Reader, connection *http.ResponseController) (err error) {
	for read := int64(chunkBytes); read == chunkBytes && err == nil; {
		_ = connection.SetReadDeadline(time.Now().Add(chunkTimeout)) // Only a test's recorder has no deadline.
		read, err = buffer.ReadFrom(io.LimitReader(body, chunkBytes))
	}
	if err == nil { // The server goes on reading, to see the client hang up.
		_ = connection.SetReadDeadline(time.Time{})
	}
	return err
}

// waited returns how long the request has waited for room and for work slots.
func (v visit) waited() time.Duration {
	if v.work == nil {
		return 0
	}
	return v.waitedForRoom + v.work.Waited
}

func (v visit) leave(buffer *bytes.Buffer) {
	if v.releaseRoom != nil {
		if buffer.Cap() > largeBytesInFlight/4 {
			runtime.GC() // The garbage of two very large requests must never add up.
		}
		v.releaseRoom()
	}
	if v.work != nil {
		v.work.Leave()
	}
}
