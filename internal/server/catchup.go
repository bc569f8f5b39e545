package server

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/internal/registration"
)

// peekBytes is several times what the API server writes before a request's namespace.
const peekBytes = 4 << 10

// progress says how far a replica's catalog has come.
type progress interface {
	HasReached(least registration.Position) bool
	CatchUp(ctx context.Context, least registration.Position, namespace string) error
}

// catchUpFirst serves /mutate/POSITION: it answers as /mutate does, but only from a catalog that includes
// the position. Only the start of the body is read before the wait, which thus holds neither room nor a work slot.
func catchUpFirst(next http.Handler, source progress, log logr.Logger, registry prometheus.Registerer) http.Handler {
	refusals := promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "undercoat_requests_behind_total",
		Help: "Requests that failed because this replica had not received a policy that is registered.",
	})
	complaints := &rate.Sometimes{Interval: complaintInterval}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		segment, hasPosition := strings.CutPrefix(r.URL.Path, registration.MutatePath+"/")
		if !hasPosition {
			next.ServeHTTP(w, r)
			return
		}
		least, err := registration.ParsePosition(segment)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		plain, url := *r, *r.URL
		plain.URL, url.Path, url.RawPath = &url, registration.MutatePath, ""
		if !source.HasReached(least) {
			err = source.CatchUp(r.Context(), least, peekNamespace(&plain))
		}
		if err != nil {
			refusals.Inc()
			complaints.Do(func() { log.Error(err, "Refusing objects that could miss a policy") })
			// The API server's next connection may go to a replica that has the policy.
			w.Header().Set("Connection", "close")
			http.Error(w, err.Error()+": try again", http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, &plain)
	})
}

// peekNamespace returns the namespace of a review, and leaves the request with a body that is still whole.
func peekNamespace(r *http.Request) string {
	body := bufio.NewReaderSize(r.Body, peekBytes)
	r.Body = io.NopCloser(body)
	start, _ := body.Peek(peekBytes) // A short body is no fault, and the handler reports a broken one.
	return fair.PeekNamespace(start)
}
