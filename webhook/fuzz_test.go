package webhook

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

func decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // callers check that it is valid
	return value
}

// FuzzReview holds our reading of any request against encoding/json's, and runs the engine on it.
func FuzzReview(f *testing.F) {
	f.Add([]byte(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"\u0031","uid":"2","operation":"CREATE",
		"namespace":"n","kind":{"kind":"Pod"},"object":{"apiVersion":"v1","kind":"Pod","metadata":{"managedFields":[{"operation":"Apply",
		"fieldsV1":{"f:spec":{"f:containers":{"k:{\"name\":\"a\"}":{}}}}}]},"spec":{"enableServiceLinks":true,"os":{"name":"windows"},
		"volumes":[{"name":"kube-api-access-1"}],"resources":{"limits":{"cpu":1e3}},"containers":[{"name":"a","volumeMounts":[null]}]}}}}`))
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		f.Fatal(err)
	}
	catalog := compiler.Compile(templates.Contents{})
	f.Fuzz(func(t *testing.T, body []byte) {
		req, err := parseRequest(body)
		if err != nil {
			return
		}
		if !json.Valid(body) {
			t.Fatal("we read what encoding/json refuses")
		}
		want := decode(body).(map[string]any)["request"].(map[string]any)
		if uid, isText := want["uid"].(string); isText && uid != req.uid || !reflect.DeepEqual(want["object"], decode([]byte(req.object.String()))) {
			t.Fatalf("we read the uid %q and the object %s", req.uid, req.object)
		}
		result, err := catalog.Apply(t.Context(), templates.Request{Parsed: req.object, Use: []string{"builtin.sandbox", "builtin.sizes"}})
		if err == nil && !json.Valid(response{patch: result.Patch, warnings: result.Warnings}.appendReview(nil, req.uid)) {
			t.Fatal("the answer is no JSON")
		}
	})
}
