package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-logr/logr"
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

func (d drain) ready(otherwise func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if d.signalled.Err() != nil {
			return errors.New("the replica is stopping")
		}
		return otherwise(ctx)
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
