package schema

import (
	"fmt"
	"slices"
	"testing"
)

// ruledCRD has one rule on spec and one on spec.a. But for that, a, b and max-size are equal, and so shared.
const ruledCRD = `{"spec": {"group": "example.com", "names": {"kind": "Widget"}, "versions": [{"name": "v1", "served": true,
 "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object",
  "x-kubernetes-validations": [{"rule": %q}],
  "properties": {
   "a": {"type": "string", "x-kubernetes-validations": [{"rule": "size(self) > 0"}, {"rule": %q}]},
   "b": {"type": "string"},
   "max-size": {"type": "string"},
   "inner": {"type": "object", "properties": {"c": {"type": "string"}}},
   "twin": {"type": "object", "properties": {"c": {"type": "string"}}}}}}}}}]}}`

func TestRulesThatFixAField(t *testing.T) {
	for _, c := range []struct {
		name, onSpec, onA string
		want              []string
	}{
		{"a field equals its old self", "", "self == oldSelf", []string{"a"}},
		{"order, spacing and brackets do not matter", "", "( oldSelf==\n self ) // fixed", []string{"a"}},
		{"a parent fixes one field", "self.b == oldSelf.b", "", []string{"b"}},
		{"a parent fixes several", "oldSelf.b == self.b && size(self.a) < 9 && self.a == oldSelf.a", "", []string{"a", "b"}},
		{"a deep field is told from its twin", "self.inner.c == oldSelf.inner.c", "", []string{"inner.c"}},
		{"a name may be escaped", "self.max__dash__size == oldSelf.max__dash__size", "", []string{"max-size"}},
		{"a field may be set once", "!has(oldSelf.b) || has(self.b) && self.b == oldSelf.b", "", []string{"b"}},
		{"a parent keeps a field from being set", "has(self.a) == has(oldSelf.a)", "self == oldSelf", []string{"a", "has a"}},
		{"an optional field is fixed, set or not", "self.?b == oldSelf.?b", "", []string{"b", "has b"}},
		{"a field that may grow is not fixed", "", "self >= oldSelf", nil},
		{"nor is one with a way out", "self.a == 'open' || self.b == oldSelf.b", "", nil},
		{"nor one that is compared with another", "self.a == oldSelf.b", "oldSelf == oldSelf", nil},
		{"text in a string is no rule", "", "self != 'self == oldSelf'", nil},
		{"a broken rule and an unknown field are passed over", "self.x.y == oldSelf.x.y", "self == oldSelf)", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			kind, err := FromCRD(fmt.Appendf(nil, ruledCRD, c.onSpec, c.onA))
			if err != nil {
				t.Fatal(err)
			}
			got := fixedFields(kind.Schema("v1").Child("spec"), "")
			if slices.Sort(got); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func fixedFields(s *Schema, prefix string) (found []string) {
	for name, field := range s.Fields {
		if field.Immutable {
			found = append(found, prefix+name)
		}
		if field.FixedPresence {
			found = append(found, "has "+prefix+name)
		}
		found = append(found, fixedFields(field, prefix+name+".")...)
	}
	return found
}
