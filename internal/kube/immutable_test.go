package kube

import (
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/schema"
)

func TestTheSchemaHasEveryImmutableField(t *testing.T) {
	for name, rules := range changeRules {
		kind := schema.Builtin(name.Group, name.Kind)
		if kind == nil {
			t.Errorf("the schema has no kind %s", name)
			continue
		}
		for _, rule := range rules {
			at := kind.Schema("")
			for key := range strings.SplitSeq(rule.path, ".") {
				if key == Star {
					at = at.Item()
				} else {
					at = at.Child(key)
				}
			}
			switch {
			case at == nil:
				t.Errorf("%s has no field %s", name, rule.path)
			case rule.change == OnlyAdditions && at.Items == nil && at.Values == nil, rule.keyPrefix != "" && at.Values == nil:
				t.Errorf("%s of %s has no items or keys", rule.path, name)
			case (rule.change == OnlyDecrease || rule.change == OnlyIncrease) && !slices.Contains([]schema.Type{schema.Integer, schema.Quantity}, at.Type):
				t.Errorf("%s of %s is no number", rule.path, name)
			}
		}
	}
}
