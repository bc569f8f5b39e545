package server

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

const (
	// complaintInterval keeps a dozen watches from filling the log with one cause.
	complaintInterval = 10 * time.Second
	redialInterval    = time.Second
)

// reach follows whether the API server answers. client-go says nothing when a watch's connection is
// refused, and then waits up to a minute, in which the replica would be behind the others.
type reach struct {
	log        logr.Logger
	complaints rate.Sometimes
	// hasComplained says that the last line in the log is about a failure.
	hasComplained atomic.Bool
}

// withReach returns a configuration whose requests log why they do not reach the API server, and whose watches wait for it.
func withReach(config *rest.Config, log logr.Logger) *rest.Config {
	shared := &reach{log: log.WithValues("address", config.Host), complaints: rate.Sometimes{Interval: complaintInterval}}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return reachTransport{reach: shared, next: next} })
	return config
}

func (r *reach) observe(err error) {
	if err != nil {
		r.complaints.Do(func() {
			r.hasComplained.Store(true)
			r.log.Error(err, "Cannot reach the API server")
		})
	} else if r.hasComplained.Swap(false) {
		r.log.Info("Reached the API server")
	}
}

type reachTransport struct {
	reach *reach
	next  http.RoundTripper
}

func (t reachTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	for {
		response, err := t.next.RoundTrip(request)
		if request.Context().Err() != nil {
			return response, err // The caller has given up, which says nothing of the API server.
		}
		t.reach.observe(err)
		if !utilnet.IsConnectionRefused(err) || request.URL.Query().Get("watch") != "true" {
			return response, err
		}
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-time.After(redialInterval):
		}
	}
}

// WrappedRoundTripper lets client-go find the connections beneath.
func (t reachTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
