package controller

import (
	"context"
	"time"

	"github.com/go-logr/logr"
)

const (
	firstRetry   = 50 * time.Millisecond
	longestRetry = 10 * time.Second
	// resync catches what no event announces, such as a clock that was set.
	resync = 10 * time.Minute
)

// trigger wakes a loop. However often it is pulled during a pass, one more pass follows.
type trigger chan struct{}

func newTrigger() trigger { return make(trigger, 1) }

func (t trigger) pull() {
	select {
	case t <- struct{}{}:
	default:
	}
}

// loop runs pass now, whenever the trigger is pulled, and again after an error, until ctx ends.
func (t trigger) loop(ctx context.Context, job string, pass func(context.Context) error) {
	retry := firstRetry
	for {
		pause := resync
		if err := pass(ctx); err == nil {
			retry = firstRetry
		} else if ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Will try again", "job", job)
			pause, retry = retry, min(2*retry, longestRetry)
		}
		select {
		case <-ctx.Done():
			return
		case <-t:
		case <-time.After(pause):
		}
	}
}

// timed pulls the trigger at the time that each pass returns, unless that is zero.
func (t trigger) timed(pass func(context.Context) (time.Time, error)) func(context.Context) error {
	alarm := time.AfterFunc(resync, t.pull)
	return func(ctx context.Context) error {
		due, err := pass(ctx)
		if !due.IsZero() {
			alarm.Reset(time.Until(due))
		}
		return err
	}
}
