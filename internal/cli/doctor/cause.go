package doctor

import (
	"errors"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// cause is why the API server did not create the dry-run Pod.
type cause int

const (
	// notUndercoat is anything else: missing rights, a quota, another webhook, a lost connection.
	notUndercoat cause = iota
	refusedByUndercoat

	// With the remaining causes, the API server called Undercoat and got no answer.
	certificateRejected
	callTimedOut
	serviceMissing
	callFailed
)

var (
	refusalText    = regexp.MustCompile(`^admission webhook "[^"]*\.undercoat\.dev" denied the request`)
	failedCallText = regexp.MustCompile(`^failed calling webhook "[^"]*\.undercoat\.dev": (?s)(.*)`)
)

// causeOf is the only place where doctor reads the text of an error. The status code tells a failed
// call from a refusal, but no field of a status names the webhook, and the error of the API server's
// HTTP client reaches us only as text.
func causeOf(err error) cause {
	var statusErr *apierrors.StatusError
	if !errors.As(err, &statusErr) {
		return notUndercoat
	}
	status := statusErr.Status()
	if refusalText.MatchString(status.Message) {
		return refusedByUndercoat
	}
	if !apierrors.IsInternalError(err) || status.Details == nil || len(status.Details.Causes) == 0 {
		return notUndercoat
	}
	match := failedCallText.FindStringSubmatch(status.Details.Causes[0].Message)
	if match == nil {
		return notUndercoat
	}
	says := func(words string) bool { return strings.Contains(match[1], words) }
	switch {
	case says("x509:"), says("root certificates"):
		return certificateRejected
	case says("deadline exceeded"), says("i/o timeout"), says("Timeout exceeded"):
		return callTimedOut
	case says("not found"):
		return serviceMissing
	default:
		return callFailed
	}
}
