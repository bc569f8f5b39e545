package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

func decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // callers check that it is valid
	return value
}

// at follows keys through decoded JSON.
func at(value any, keys ...string) any {
	for _, key := range keys {
		members, _ := value.(map[string]any)
		value = members[key]
	}
	return value
}

// reading is all that Undercoat takes from a review.
type reading struct {
	uid, operation, group, version, kind, subresource, namespace string
	object, userInfo                                             any
}

// standardReading is encoding/json's, and says whether that makes a review.
func standardReading(body []byte) (r reading, ok bool) {
	if !json.Valid(body) {
		return r, false
	}
	review, ok := decode(body), true
	text := func(keys ...string) string {
		value := at(review, append([]string{"request"}, keys...)...)
		text, isText := value.(string)
		ok = ok && (isText || value == nil)
		return text
	}
	r = reading{
		text("uid"), text("operation"), text("kind", "group"), text("kind", "version"), text("kind", "kind"),
		text("subResource"), text("namespace"), at(review, "request", "object"), at(review, "request", "userInfo"),
	}
	_, hasObject := r.object.(map[string]any)
	needsObject := r.subresource == "" && (r.operation == "CREATE" || r.operation == "UPDATE")
	return r, ok && at(review, "apiVersion") == "admission.k8s.io/v1" && at(review, "kind") == "AdmissionReview" &&
		r.uid != "" && r.operation != "" && r.kind != "" && (hasObject || !needsObject)
}

// FuzzReview holds our reading of any request against encoding/json's, and runs the engine on it.
func FuzzReview(f *testing.F) {
	const start = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":`
	// Most input is rightly refused, but an engine that refuses this too must not pass.
	const mustBePatched = start + `{"uid":"1","operation":"CREATE","kind":{"version":"v1","kind":"Pod"},
		"object":{"apiVersion":"v1","kind":"Pod","spec":{"containers":[{"name":"a","image":"a:1"}]}}}}`
	f.Add([]byte(mustBePatched))
	for _, request := range []string{
		`{"uid":"\u0031","uid":"2","operation":"CREATE","userInfo":{"username":"\u00e9é"},
		"namespace":"n","kind":{"kind":"Pod"},"object":{"apiVersion":"v1","kind":"Pod","metadata":{"managedFields":[{"operation":"Apply",
		"fieldsV1":{"f:spec":{"f:containers":{"k:{\"name\":\"a\"}":{}}}}}]},"spec":{"enableServiceLinks":true,"os":{"name":"windows"},
		"volumes":[{"name":"kube-api-access-1"}],"resources":{"limits":{"cpu":1e3}},"containers":[{"name":"a","volumeMounts":[null]}]}}}`,
		`{"u\u0069d":"1","operation":"DELETE","kind":{"group":"g","version":"v","kind":"K"},"object":null}`,
		`{"uid":"1","operation":"CREATE","subResource":"binding","kind":{"kind":"K"},"object":[]}`,
		`{"uid":"1","operation":"CREATE","kind":{"kind":"K"},"object":[]}`,
		`{"uid":1,"operation":"DELETE","kind":{"kind":"K"}}`,
		`{"uid":"1","operation":"DELETE","namespace":["n"],"kind":{"kind":"K"}}`,
	} {
		f.Add([]byte(start + request + "}"))
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		f.Fatal(err)
	}
	catalog := compiler.Compile(templates.Contents{})
	arena := jsontree.NewArena()
	f.Fuzz(func(t *testing.T, body []byte) {
		defer arena.Reset()
		req, err := parseRequest(body, arena)
		if errors.Is(err, jsontree.ErrTooDeep) {
			return
		}
		want, isReview := standardReading(body)
		if isReview != (err == nil) {
			t.Fatalf("to encoding/json it is a review: %v; we say %v", isReview, err)
		}
		if !isReview {
			return
		}
		got := reading{
			req.uid, string(req.operation), req.kind.Group, req.kind.Version, req.kind.Kind, req.subresource, req.namespace,
			decode([]byte(req.object.String())), at(decode(req.withoutObjects()), "userInfo"),
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("we read %#v\nwant    %#v", got, want)
		}
		result, err := catalog.Apply(t.Context(), templates.Request{Parsed: req.object, Use: []string{"builtin.sandbox", "builtin.sizes"}})
		if string(body) == mustBePatched && (err != nil || result.Patch == nil) {
			t.Fatalf("a plain Pod gets no patch: %v", err)
		}
		if err == nil && !json.Valid(response{patch: result.Patch, warnings: result.Warnings}.appendReview(nil, req.uid)) {
			t.Fatal("the answer is no JSON")
		}
	})
}
