package doctor

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestCauseOf(t *testing.T) {
	const ours, theirs = "named.undercoat.dev", "inject.example.com"
	refusal := func(webhook, message string) error {
		return apierrors.NewBadRequest(`admission webhook "` + webhook + `" denied the request: ` + message)
	}
	failedCall := func(webhook, message string) error {
		return apierrors.NewInternalError(errors.New(`failed calling webhook "` + webhook + `": ` + message))
	}
	for _, test := range []struct {
		name string
		err  error
		want cause
	}{
		{"no error has no cause", nil, notUndercoat},
		{"doctor's own timeout is not the webhook's", errors.New("i/o timeout"), notUndercoat},
		{"our refusal is known by the webhook's name", refusal(ours, "not found"), refusedByUndercoat},
		{"a refusal that only quotes ours is another's", refusal(theirs, refusal(ours, "no").Error()), notUndercoat},
		{"another webhook's outage is not ours", failedCall(theirs, "x509: unknown authority"), notUndercoat},
		{"an x509 error is about the certificate", failedCall(ours, "x509: unknown authority"), certificateRejected},
		{"a passed deadline is a timeout", failedCall(ours, "context deadline exceeded"), callTimedOut},
		{"a Service can be missing", failedCall(ours, `service "undercoat" not found`), serviceMissing},
		{"any other failed call stays one", failedCall(ours, "connection refused"), callFailed},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := causeOf(test.err); got != test.want {
				t.Errorf("got cause %d, want %d", got, test.want)
			}
		})
	}
}
