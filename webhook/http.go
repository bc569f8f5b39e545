// Package webhook answers the API server's admission requests, and says how to register for them.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// maxPooledBytes keeps one huge request from holding on to its buffer.
	maxPooledBytes = 256 << 10
	// maxTimeout is the longest that an API server waits for a webhook.
	maxTimeout = 30 * time.Second
)

var (
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	arenas  = sync.Pool{New: func() any { return jsontree.NewArena() }}
)

// endpoint is the HTTP side of one admission decision.
type endpoint struct {
	decide  func(context.Context, *request) response
	log     logr.Logger
	gate    *gate
	metrics pathMetrics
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

func (e *endpoint) answer(ctx context.Context, w http.ResponseWriter, buffer *bytes.Buffer) outcome {
	if !e.gate.startWork(ctx) {
		return tooBusy(w)
	}
	result, err := e.work(ctx, buffer)
	e.gate.endWork()
	if err != nil {
		return unreadable(w, err)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(buffer.Len()))
	_, _ = w.Write(buffer.Bytes()) // a caller that has gone away cannot be told
	return result
}

// work replaces the body in buffer with the response. It is the whole life of the request's tree and patch.
func (e *endpoint) work(ctx context.Context, buffer *bytes.Buffer) (outcome, error) {
	arena := arenas.Get().(*jsontree.Arena)
	defer func() {
		arena.Reset()
		arenas.Put(arena)
	}()
	req, err := parseRequest(buffer.Bytes(), arena)
	if err != nil {
		return invalid, err
	}
	decision := e.decideSafely(ctx, req)
	buffer.Reset()
	buffer.Write(decision.appendReview(buffer.AvailableBuffer(), req.uid))
	return decision.outcome(), nil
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

// decideSafely turns a panic into a refusal, which unlike a dropped connection tells the user why.
func (e *endpoint) decideSafely(ctx context.Context, req *request) (answer response) {
	defer func() {
		if cause := recover(); cause != nil {
			// The panic's value could quote the object, so only its type is logged.
			e.log.Error(fmt.Errorf("panic of type %T", cause), "Refused a request",
				"kind", req.kind.Kind, "namespace", req.namespace, "stack", string(debug.Stack()))
			answer = refused(http.StatusInternalServerError, "Undercoat hit a bug on this object; its log says where")
		}
	}()
	return e.decide(ctx, req)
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
