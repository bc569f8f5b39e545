package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// drain is the time between the signal to stop and stopping. A Service goes on sending requests
// to a replica for a moment after that signal, and a refused connection is a refused Pod.
type drain struct{ signalled context.Context }

// outlive returns a context that ends the given time after the signal.
func (d drain) outlive(delay time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(d.signalled))
	stop := context.AfterFunc(d.signalled, func() {
		logr.FromContextOrDiscard(ctx).Info("Stopping", "after", delay.String())
		time.AfterFunc(delay, cancel)
	})
	return ctx, func() {
		stop()
		cancel()
	}
}

// ready fails from the signal on, so that the Service stops sending to this replica.
func (d drain) ready(otherwise func(context.Context) error) healthz.Checker {
	return func(r *http.Request) error {
		if d.signalled.Err() != nil {
			return errors.New("the replica is stopping")
		}
		return otherwise(r.Context())
	}
}

// handOver ends each connection with its answer, so that the API server opens its next one to
// another replica. Closing an idle one instead could cross with a request.
func (d drain) handOver(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if d.signalled.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}
