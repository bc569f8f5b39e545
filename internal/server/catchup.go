package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/undercoat-dev/undercoat/internal/registration"
)

// catchUpFirst serves /mutate/POSITION: it answers as /mutate does, but only from a catalog that includes
// the position. The request waits before its body is read, so it holds neither memory nor a work slot.
func catchUpFirst(next http.Handler, catchUp func(context.Context, registration.Position) error, log logr.Logger, registry prometheus.Registerer) http.Handler {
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
		if err := catchUp(r.Context(), least); err != nil {
			refusals.Inc()
			complaints.Do(func() { log.Error(err, "Refusing objects that could miss a policy") })
			// The API server's next connection may go to a replica that has the policy.
			w.Header().Set("Connection", "close")
			http.Error(w, err.Error()+": try again", http.StatusServiceUnavailable)
			return
		}
		plain, url := *r, *r.URL
		plain.URL, url.Path, url.RawPath = &url, registration.MutatePath, ""
		next.ServeHTTP(w, &plain)
	})
}
