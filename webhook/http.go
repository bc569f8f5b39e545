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

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// maxPooledBytes keeps one huge request from holding on to its buffer.
	maxPooledBytes = 256 << 10
	// maxTimeout is the longest that an API server waits for a webhook.
	maxTimeout = 30 * time.Second
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// endpoint is the HTTP side of one admission decision.
type endpoint struct {
	decide func(context.Context, *request) response
	log    logr.Logger
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !isJSON(r.Header.Get("Content-Type")) {
		http.Error(w, "the Content-Type must be application/json", http.StatusUnsupportedMediaType)
		return
	}
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		if buffer.Cap() <= maxPooledBytes {
			buffer.Reset()
			buffers.Put(buffer)
		}
	}()
	req, err := readRequest(buffer, w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the request is larger than the limit of 7 MiB", http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "cannot read the AdmissionReview: "+err.Error(), http.StatusBadRequest)
		return
	}

	ctx, cancel := context.WithTimeout(logr.NewContext(r.Context(), e.log), timeout(r))
	defer cancel()
	buffer.Reset()
	buffer.Write(e.decideSafely(ctx, req).appendReview(buffer.AvailableBuffer(), req.uid))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(buffer.Len()))
	_, _ = w.Write(buffer.Bytes()) // a caller that has gone away cannot be told
}

func readRequest(buffer *bytes.Buffer, w http.ResponseWriter, r *http.Request) (*request, error) {
	if r.ContentLength > templates.MaxRequestBytes {
		return nil, &http.MaxBytesError{Limit: templates.MaxRequestBytes}
	}
	if _, err := buffer.ReadFrom(http.MaxBytesReader(w, r.Body, templates.MaxRequestBytes)); err != nil {
		return nil, err
	}
	return parseRequest(buffer.Bytes())
}

// decideSafely turns a panic into a refusal, which unlike a dropped connection tells the user why.
func (e endpoint) decideSafely(ctx context.Context, req *request) (answer response) {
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
