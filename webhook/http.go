package webhook

import (
	"bytes"
	"context"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// maxPooledBytes keeps one huge request from holding on to its buffer.
	maxPooledBytes = 256 << 10
	// maxTimeout is the longest that an API server waits for a webhook.
	maxTimeout = 30 * time.Second
	// refusalCharge is the least work that a refusal counts as. It is cheap for Undercoat, but a client
	// that tries again at once would keep the API server busy.
	refusalCharge = 2 * fair.Allowance
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// endpoint is the HTTP side of one path. It enforces the limits on size, time and memory.
type endpoint struct {
	review   reviewer
	catalogs Catalogs
	log      logr.Logger
	gate     *gate
	metrics  pathMetrics
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	e.metrics.requests[e.serve(w, r, start)].Inc()
	e.metrics.duration.Observe(time.Since(start).Seconds())
}

func (e *endpoint) serve(w http.ResponseWriter, r *http.Request, start time.Time) outcome {
	if !isJSON(r.Header.Get("Content-Type")) {
		http.Error(w, "the Content-Type must be application/json", http.StatusUnsupportedMediaType)
		return invalid
	}
	if r.ContentLength > templates.MaxRequestBytes {
		return tooLarge(w)
	}
	limit := timeout(r)
	ctx, cancel := context.WithDeadline(logr.NewContext(r.Context(), e.log), start.Add(limit))
	defer cancel()
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		if buffer.Cap() <= maxPooledBytes {
			buffer.Reset()
			buffers.Put(buffer)
		}
	}()
	// A pause ends at half of the time, so that it never makes a request miss its deadline.
	visit, err := e.gate.enter(ctx, start.Add(limit/2), buffer, w, r)
	defer func() {
		e.metrics.wait.Observe(visit.waited().Seconds())
		visit.leave(buffer)
	}()
	if errors.Is(err, errBusy) {
		return tooBusy(w)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge(w)
	}
	if err != nil {
		return unreadable(w, err)
	}
	return e.answer(ctx, w, visit, buffer)
}

// answer reviews the body in a work slot. When the review needs something that it would have to wait
// for, it gives up the slot and its tree, waits with only the body in memory, and starts again.
func (e *endpoint) answer(ctx context.Context, w http.ResponseWriter, visit visit, buffer *bytes.Buffer) outcome {
	lookups := &lookups{catalogs: e.catalogs}
	for {
		result, err := e.work(ctx, visit.work, buffer, lookups)
		switch {
		case errors.Is(err, errPending):
			lookups.runPending(fair.WithNamespace(ctx, visit.namespace))
		case errors.Is(err, errBusy):
			return tooBusy(w)
		case err != nil:
			return unreadable(w, err)
		default:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(buffer.Len()))
			_, _ = w.Write(buffer.Bytes()) // A caller that has gone away cannot be told.
			return result
		}
	}
}

func (e *endpoint) work(ctx context.Context, slot *fair.Request, buffer *bytes.Buffer, lookups *lookups) (result outcome, err error) {
	if !slot.Start(ctx) {
		return overloaded, errBusy
	}
	defer func() {
		var atLeast time.Duration
		if result == denied {
			atLeast = refusalCharge
		}
		slot.Stop(atLeast)
	}()
	return e.review(ctx, buffer, lookups)
}

func tooLarge(w http.ResponseWriter) outcome {
	http.Error(w, "the request is larger than the limit of 7 MiB", http.StatusRequestEntityTooLarge)
	return invalid
}

func tooBusy(w http.ResponseWriter) outcome {
	http.Error(w, "the request cannot be served before its deadline, because Undercoat is at its limit of requests in flight, in all or for this namespace: try again", http.StatusServiceUnavailable)
	return overloaded
}

func unreadable(w http.ResponseWriter, err error) outcome {
	http.Error(w, "cannot read the AdmissionReview: "+err.Error(), http.StatusBadRequest)
	return invalid
}

func isJSON(contentType string) bool {
	if contentType == "application/json" {
		return true
	}
	mediaType, _, _ := mime.ParseMediaType(contentType)
	return mediaType == "application/json"
}

// timeout ends a little before the API server gives up, so that a refusal still reaches it.
func timeout(r *http.Request) time.Duration {
	limit, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || limit <= 0 || limit > maxTimeout {
		limit = maxTimeout
	}
	return limit * 9 / 10
}
