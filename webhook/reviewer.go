package webhook

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/go-logr/logr"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// A reviewer replaces the AdmissionReview in the buffer with its answer. It runs in a work slot.
// When it returns an error, errPending included, it leaves the buffer as it was.
type reviewer func(ctx context.Context, buffer *bytes.Buffer, lookups *lookups) (outcome, error)

var arenas = sync.Pool{New: func() any { return jsontree.NewArena() }}

// fastReviewer serves /mutate. It parses only what the decision reads, into memory that the next
// request uses again, and writes the answer by hand.
func fastReviewer(decide func(context.Context, *request, *lookups) response) reviewer {
	return func(ctx context.Context, buffer *bytes.Buffer, lookups *lookups) (outcome, error) {
		// The request's tree and its patch live no longer than this call.
		arena := arenas.Get().(*jsontree.Arena)
		defer recycle(arena)
		req, err := parseRequest(buffer.Bytes(), arena)
		if err != nil {
			return invalid, err
		}
		decision := decideSafely(ctx, req.kind.Kind, req.namespace, lookups, func() response { return decide(ctx, req, lookups) })
		if lookups.isPending() {
			return invalid, errPending
		}
		// The tree borrows the buffer, so nothing may read it from here on.
		buffer.Reset()
		buffer.Write(decision.appendReview(buffer.AvailableBuffer(), req.uid))
		return decision.outcome(), nil
	}
}

func recycle(arena *jsontree.Arena) {
	arena.Reset()
	arenas.Put(arena)
}

// decideSafely turns a panic into a refusal, which unlike a dropped connection tells the user why.
func decideSafely(ctx context.Context, kind, namespace string, lookups *lookups, decide func() response) (decision response) {
	if !lookups.panicked && !panics(ctx, func() { decision = decide() }) {
		return decision
	}
	lookups.pending = nil
	if lookups.onlyWarns {
		return response{warnings: []string{"Undercoat hit a bug while it checked this object's annotations; its log says where"}}
	}
	logr.FromContextOrDiscard(ctx).Error(nil, "Refused a request", "kind", strings.Clone(kind), "namespace", strings.Clone(namespace))
	return refused(http.StatusInternalServerError, "Undercoat hit a bug on this object; its log says where")
}

// panics runs a function, and logs and reports a panic in it.
func panics(ctx context.Context, run func()) (panicked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			// The panic's value could quote the object, so only its type is logged.
			logr.FromContextOrDiscard(ctx).Error(fmt.Errorf("panic of type %T", cause), "Hit a bug", "stack", string(debug.Stack()))
			panicked = true
		}
	}()
	run()
	return false
}
