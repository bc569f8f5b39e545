package kube

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

func TestEachGateNamesRealFieldsAndItsProbeUsesOne(t *testing.T) {
	for _, gate := range Gates {
		for _, field := range gate.fields {
			if schema.Named(field.Owner).Child(field.Name) == nil {
				t.Errorf("%s: the schema lacks %v", gate.Name, field)
			}
		}
		if problems := podSpecSchema().Check(gate.Probe(), schema.CheckOptions{}); len(problems) > 0 {
			t.Errorf("%s: its probe does not fit the schema: %v", gate.Name, problems)
		}
		if !gate.IsUsedIn(gate.Probe()) || gate.IsUsedIn(jsontree.MustParse(probeWith("", ""))) {
			t.Errorf("%s: its probe cannot be told from a plain pod spec", gate.Name)
		}
	}
}
