package kube

import (
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/manifest"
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

// withoutACase holds, by reason, the rows that test/immutable cannot try. Each entry is a kind, or a
// kind and the start of a path.
var withoutACase = map[string][]string{
	"the API server of the tests does not serve it by default": {
		"Job spec.scheduling", "Workload ", "PodGroup ", "CompositePodGroup ", "ResourcePoolStatusRequest ", "PodCertificateRequest ",
		"ClusterTrustBundle ", "LeaseCandidate ", "Eviction ", "EvictionRequest ", "StorageVersionMigration ",
	},
	"it is part of the object's name": {"CustomResourceDefinition spec.group", "CustomResourceDefinition spec.names.plural"},
	"a new object cannot have it":     {"Event deprecated"},
}

func TestEveryImmutableFieldIsTriedOnAnAPIServer(t *testing.T) {
	cases, err := manifest.ReadFile("../../test/immutable/testdata/updates.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var tried, exempt []string
	for _, document := range cases {
		c := document.Root
		for _, change := range slices.Concat(c.Get("allowed").Items(), c.Get("refused").Items()) {
			tried = append(tried, KindOf(c.Get("object")).Kind+" "+strings.ReplaceAll(change.Members()[0].Key, ".0.", ".*.")+".")
		}
	}
	for _, rows := range withoutACase {
		exempt = append(exempt, rows...)
	}
	for kind, rules := range changeRules {
		for _, rule := range rules {
			row := kind.Kind + " " + rule.path + "." + rule.keyPrefix
			isTried := slices.ContainsFunc(tried, func(path string) bool { return strings.HasPrefix(path, row) })
			if !isTried && !slices.ContainsFunc(exempt, func(start string) bool { return strings.HasPrefix(row, start) }) {
				t.Errorf("no case changes %s of %s: add one to test/immutable/testdata/updates.yaml", rule.path, kind)
			}
		}
	}
}
