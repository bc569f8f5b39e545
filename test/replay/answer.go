package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
)

// Answer is the webhook's HTTP response to a call.
type Answer struct {
	Status int
	Body   []byte
}

// Response returns the AdmissionResponse in the answer, or nil if it holds none.
func (a Answer) Response() *admissionv1.AdmissionResponse {
	var review admissionv1.AdmissionReview
	if a.Status != http.StatusOK || json.Unmarshal(a.Body, &review) != nil {
		return nil
	}
	return review.Response
}

// String spells out all that the API server takes from the answer, one fact to a line. A patch
// keeps its exact bytes, and only gains a line break before each operation.
func (a Answer) String() string {
	response := a.Response()
	if response == nil {
		return fmt.Sprintf("HTTP %d %q\n", a.Status, a.Body)
	}
	text := "allowed\n"
	if !response.Allowed {
		text = "refused\n"
		if status := response.Result; status != nil {
			text = fmt.Sprintf("refused %d: %s\n", status.Code, strings.ReplaceAll(status.Message, "\n", "\n  "))
		}
	}
	for _, warning := range response.Warnings {
		text += "warning: " + warning + "\n"
	}
	for _, key := range slices.Sorted(maps.Keys(response.AuditAnnotations)) {
		text += fmt.Sprintf("audit %s: %s\n", key, response.AuditAnnotations[key])
	}
	if response.PatchType != nil {
		text += string(*response.PatchType) + " "
	}
	if response.Patch != nil {
		text += string(bytes.ReplaceAll(response.Patch, []byte(`{"op":`), []byte("\n  "+`{"op":`))) + "\n"
	}
	return text
}

// FormatGolden returns one scenario of a .golden file.
func FormatGolden(name string, calls []Call, answers []Answer) string {
	text := "case " + name + "\n"
	for i, call := range calls {
		text += call.Path + " " + answers[i].String()
	}
	return text + "\n"
}
