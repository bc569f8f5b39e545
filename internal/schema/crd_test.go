package schema

import (
	"slices"
	"strings"
	"testing"
)

const widgetCRD = `{"spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [
 {"name": "v1alpha1", "served": true},
 {"name": "v2", "served": false},
 {"name": "v1", "served": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {
  "metadata": {"type": "object"},
  "spec": {"type": "object", "required": ["size"], "properties": {
   "size": {"type": "integer", "minimum": 1, "maximum": 10, "exclusiveMaximum": true},
   "big": {"type": "integer", "default": 9007199254740993},
   "small": {"type": "integer", "default": 1},
   "ratio": {"type": "number"},
   "mode": {"type": "string", "enum": ["Fast", "Slow", null]},
   "code": {"type": "string", "pattern": "^[a-z]*$", "minLength": 2, "maxLength": 3},
   "cpu": {"x-kubernetes-int-or-string": true, "pattern": "^[0-9.]+(([KMGTPE]i)|[numkMGTPE])?$"},
   "port": {"x-kubernetes-int-or-string": true},
   "labels": {"type": "object", "additionalProperties": {"type": "string"}, "x-kubernetes-map-type": "atomic"},
   "tags": {"type": "object", "additionalProperties": {"type": "string"}, "x-kubernetes-map-type": "atomic", "description": "Tags."},
   "extra": {"type": "object", "additionalProperties": true},
   "free": {"x-kubernetes-preserve-unknown-fields": true},
   "inner": {"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true},
   "parts": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"],
    "items": {"type": "object", "properties": {"id": {"type": "integer"}}}}
  }}}}}}]}}`

func widget(t *testing.T) *Kind {
	t.Helper()
	k, err := FromCRD([]byte(widgetCRD))
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestFromCRD(t *testing.T) {
	k := widget(t)
	spec, meta := k.Schema("v1").Child("spec"), Named("meta/v1.ObjectMeta")
	checkFacts(t, []fact{
		{"names are read", k.Group == "example.com" && k.Kind == "Widget" && k.Resource == "widgets" && k.Namespaced && k.Custom()},
		{"served versions are kept, the most stable first", slices.Equal(k.Versions, []string{"v1", "v1alpha1"})},
		{"a version with no schema is open", k.Schema("v1alpha1").Open && !k.Schema("v1").Open},
		{"metadata is ObjectMeta", k.Schema("v1").Child("metadata") == meta && spec.Child("inner").Child("metadata") == meta},
		{"defaults keep 64 bits", spec.Child("big").Default.Text() == "9007199254740993"},
		{"schemas that differ by a default stay apart", spec.Child("small").Default.Text() == "1"},
		{"equal schemas are shared", spec.Child("labels") == spec.Child("tags")},
		{"quantities are told by their pattern", spec.Child("cpu").Type == Quantity && spec.Child("port").Type == IntOrString},
		{"maps have values", spec.Child("labels").Atomic && spec.Child("labels").Child("a").Type == String},
		{"lists have keys", spec.Child("parts").ListType == "map" && slices.Equal(spec.Child("parts").ListKeys, []string{"id"})},
		{"required fields are kept", slices.Equal(spec.Required, []string{"size"})},
	})
}

func TestFromCRDRefuses(t *testing.T) {
	for _, tc := range []struct{ sentence, crd, want string }{
		{"no input", ``, "not a valid CRD"},
		{"a list", `[]`, "not a valid CRD"},
		{"a CRD with no names", `{}`, "spec.names.kind"},
		{"a field of the wrong type", `{"spec": {"versions": "v1"}}`, "spec.versions cannot be of type string"},
		{"a CRD that serves nothing", `{"spec": {"group": "a.b", "names": {"kind": "C"}, "versions": [null]}}`, "served: true"},
	} {
		t.Run(tc.sentence, func(t *testing.T) {
			if _, err := FromCRD([]byte(tc.crd)); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}
