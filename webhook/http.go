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

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// maxPooledBytes keeps one huge request from holding on to its buffer.
	maxPooledBytes = 256 << 10
	// maxTimeout is the longest that an API server waits for a webhook.
	maxTimeout = 30 * time.Second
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
	e.metrics.requests[e.serve(w, r)].Inc()
	e.metrics.duration.Observe(time.Since(start).Seconds())
}

func (e *endpoint) serve(w http.ResponseWriter, r *http.Request) outcome {
	if !isJSON(r.Header.Get("Content-Type")) {
		http.Error(w, "the Content-Type must be application/json", http.StatusUnsupportedMediaType)
		return invalid
	}
	if r.ContentLength > templates.MaxRequestBytes {
		return tooLarge(w)
	}
	ctx, cancel := context.WithTimeout(logr.NewContext(r.Context(), e.log), timeout(r))
	defer cancel()
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		if buffer.Cap() <= maxPooledBytes {
			buffer.Reset()
			buffers.Put(buffer)
		}
	}()
	leave, err := e.gate.read(ctx, buffer, w, r)
	defer leave()
	if errors.Is(err, errBusy) {
		return tooBusy(w)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge(w)
	}
	if err != nil {
		return unreadable(w, err)
	}
	return e.answer(ctx, w, buffer)
}

// answer reviews the body in a work slot. When the review needs something that it would have to wait
// for, it gives up the slot and its tree, waits with only the body in memory, and starts again.
func (e *endpoint) answer(ctx context.Context, w http.ResponseWriter, buffer *bytes.Buffer) outcome {
	lookups := &lookups{catalogs: e.catalogs}
	for {
		result, err := e.work(ctx, buffer, lookups)
		switch {
		case errors.Is(err, errPending):
			lookups.runPending(ctx)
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

func (e *endpoint) work(ctx context.Context, buffer *bytes.Buffer, lookups *lookups) (outcome, error) {
	if !e.gate.startWork(ctx) {
		return overloaded, errBusy
	}
	defer e.gate.endWork()
	return e.review(ctx, buffer, lookups)
}

func tooLarge(w http.ResponseWriter) outcome {
	http.Error(w, "the request is larger than the limit of 7 MiB", http.StatusRequestEntityTooLarge)
	return invalid
}

func tooBusy(w http.ResponseWriter) outcome {
	http.Error(w, "the request's deadline passed while Undercoat was at its limit of requests in flight: try again", http.StatusServiceUnavailable)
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
