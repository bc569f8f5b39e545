package webhook

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/go-logr/logr/funcr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// silent is the admission package's logger. That package logs decoding errors, which can quote the
// request. logr.Discard would not do, because the package replaces it with the global logger.
var silent = funcr.New(func(_, _ string) {}, funcr.Options{})

// libraryReviewer serves a path through controller-runtime's admission package, which decodes the
// review and encodes the answer.
func libraryReviewer(decide func(context.Context, admission.Request, *lookups) response) reviewer {
	return func(ctx context.Context, buffer *bytes.Buffer, lookups *lookups) (outcome, error) {
		if err := checkReview(buffer.Bytes()); err != nil {
			return invalid, err
		}
		result := invalid
		// The handler keeps this call's context, since the one that it is given has the silent logger.
		// It also recovers by itself, since the package would log and return the panic's value.
		handle := func(_ context.Context, req admission.Request) admission.Response {
			decision := decideSafely(ctx, req.Kind.Kind, req.Namespace, lookups, func() response { return decide(ctx, req, lookups) })
			result = decision.outcome()
			return decision.forLibrary()
		}
		hook, err := admission.StandaloneWebhook(&admission.Webhook{Handler: admission.HandlerFunc(handle)}, admission.StandaloneOptions{Logger: silent})
		if err != nil {
			return invalid, err
		}
		post, err := http.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(bytes.TrimSpace(buffer.Bytes())))
		if err != nil {
			return invalid, err
		}
		post.Header.Set("Content-Type", "application/json")
		answer := &heldAnswer{header: http.Header{}}
		hook.ServeHTTP(answer, post)
		if lookups.isPending() {
			return invalid, errPending
		}
		if result == invalid {
			// The package never called the handler. Its own message can quote the request.
			return invalid, errors.New("a field of its request has the wrong type")
		}
		buffer.Reset()
		buffer.Write(answer.body.Bytes())
		return result, nil
	}
}

// checkReview applies the limits on depth and on the number of values, which the admission package
// lacks, and gives a malformed review the same error on every path.
func checkReview(body []byte) error {
	arena := arenas.Get().(*jsontree.Arena)
	defer recycle(arena)
	_, err := parseRequest(body, arena)
	return err
}

func (r response) forLibrary() admission.Response {
	answer := admission.Allowed("")
	if r.code != 0 {
		answer.Allowed, answer.Result = false, &metav1.Status{Code: int32(r.code), Message: r.reason}
	}
	for _, warning := range r.warnings {
		answer.Warnings = append(answer.Warnings, oneLine(warning))
	}
	return answer
}

// heldAnswer keeps what the admission package writes, so that a slow client holds no work slot.
type heldAnswer struct {
	header http.Header
	body   bytes.Buffer
}

func (a *heldAnswer) Header() http.Header            { return a.header }
func (a *heldAnswer) Write(data []byte) (int, error) { return a.body.Write(data) }
func (a *heldAnswer) WriteHeader(int)                {}
