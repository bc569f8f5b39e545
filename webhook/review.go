package webhook

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

// maxWarningBytes is below the 256 characters past which the API server may cut a warning.
const maxWarningBytes = 255

// maxValues bounds the memory of a request that is all tiny values. No object that etcd can store has as many.
const maxValues = 600_000

// request is the part of an AdmissionReview that Undercoat reads. The rest stays unparsed.
type request struct {
	uid         string
	operation   admissionv1.Operation
	kind        schema.GroupVersionKind
	subresource string
	namespace   string
	object      *jsontree.Node
	// oldObject is set only for an update.
	oldObject *jsontree.Node
	// fields is the whole AdmissionRequest.
	fields *jsontree.Node
}

func parseRequest(body []byte, arena *jsontree.Arena) (*request, error) {
	review, err := arena.Parse(body, maxValues)
	if err != nil {
		return nil, err
	}
	if review.Get("apiVersion").Text() != "admission.k8s.io/v1" || review.Get("kind").Text() != "AdmissionReview" {
		return nil, errors.New("it must have apiVersion admission.k8s.io/v1 and kind AdmissionReview")
	}
	fields := review.Get("request")
	text := func(keys ...string) string {
		value := fields.At(keys...)
		if !value.IsNull() && value.Kind() != jsontree.String {
			err = errors.New("request." + strings.Join(keys, ".") + " must be a string, and is " + value.Kind().String())
		}
		return value.Text()
	}
	req := &request{
		uid:         text("uid"),
		operation:   admissionv1.Operation(text("operation")),
		kind:        schema.GroupVersionKind{Group: text("kind", "group"), Version: text("kind", "version"), Kind: text("kind", "kind")},
		subresource: text("subResource"),
		namespace:   text("namespace"),
		object:      fields.Get("object"),
		fields:      fields,
	}
	switch {
	case err != nil:
		return nil, err
	case fields.Kind() != jsontree.Object:
		return nil, errors.New("it has no request")
	case req.uid == "":
		return nil, errors.New("it has no request.uid")
	case req.operation == "":
		return nil, errors.New("it has no request.operation")
	case req.kind.Kind == "":
		return nil, errors.New("it has no request.kind")
	case req.isMutable() && req.object.Kind() != jsontree.Object:
		return nil, errors.New("request.object must be a map, and is " + req.object.Kind().String())
	}
	if req.operation == admissionv1.Update {
		req.oldObject = fields.Get("oldObject")
	}
	return req, nil
}

// isMutable reports whether templates can change the request: it creates or updates an object, or
// adds a debug container to a Pod.
func (r *request) isMutable() bool {
	return writesObject(r.operation, r.subresource) || r.operation == admissionv1.Update && r.subresource == "ephemeralcontainers"
}

// writesObject reports whether a request creates or updates the object itself.
func writesObject(operation admissionv1.Operation, subresource string) bool {
	return subresource == "" && (operation == admissionv1.Create || operation == admissionv1.Update)
}

// withoutObjects returns the AdmissionRequest as conditions see it.
func (r *request) withoutObjects() []byte {
	out := []byte{'{'}
	for _, key := range []string{
		"uid", "kind", "resource", "subResource", "requestKind", "requestResource", "requestSubResource",
		"name", "namespace", "operation", "userInfo", "dryRun", "options",
	} {
		if value := r.fields.Get(key); value != nil {
			out = append(value.Append(append(jsontree.AppendQuoted(out, key), ':')), ',')
		}
	}
	out[len(out)-1] = '}' // This replaces a comma, since every request has a uid.
	return out
}

// response is a decision. The zero value allows the object unchanged.
type response struct {
	patch    []byte
	warnings []string
	// audit and auditRemovals are the texts for the API server's audit log.
	audit, auditRemovals string
	// code is the HTTP status of a refusal, and reason its message.
	code   int
	reason string
}

func refused(code int, reason string) response {
	return response{code: code, reason: printable.Line(reason)}
}

// refusedFor is the refusal for an error of the engine, which may have several lines.
func refusedFor(err error) response {
	return response{code: http.StatusBadRequest, reason: printable.Message(err)}
}

func (r response) outcome() outcome {
	switch {
	case r.code == http.StatusInternalServerError:
		return panicked
	case r.code != 0:
		return denied
	case r.patch != nil:
		return patched
	}
	return unchanged
}

func (r response) appendReview(out []byte, uid string) []byte {
	out = append(out, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":`...)
	out = jsontree.AppendQuoted(out, uid)
	out = strconv.AppendBool(append(out, `,"allowed":`...), r.code == 0)
	if r.code != 0 {
		out = strconv.AppendInt(append(out, `,"status":{"code":`...), int64(r.code), 10)
		out = append(jsontree.AppendQuoted(append(out, `,"message":`...), r.reason), '}')
	}
	if len(r.patch) > len("[]") {
		out = append(out, `,"patchType":"JSONPatch","patch":"`...)
		out = append(base64.StdEncoding.AppendEncode(out, r.patch), '"')
	}
	if r.audit != "" {
		out = append(out, `,"auditAnnotations":{"`+auditKey+`":`...)
		out = jsontree.AppendQuoted(out, r.audit)
		if r.auditRemovals != "" {
			out = jsontree.AppendQuoted(append(out, `,"`+removalsKey+`":`...), r.auditRemovals)
		}
		out = append(out, '}')
	}
	if len(r.warnings) > 0 {
		out = append(out, `,"warnings":[`...)
		for _, warning := range r.warnings {
			out = append(jsontree.AppendQuoted(out, oneLine(warning)), ',')
		}
		out[len(out)-1] = ']'
	}
	return append(out, "}}"...)
}

// oneLine fits text into a warning. The API server drops one that holds a control character.
func oneLine(text string) string { return excerpt.Within(printable.Line(text), maxWarningBytes) }
