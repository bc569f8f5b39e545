package kube

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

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

func TestAGateIsOffByDefaultUpToItsLastKnownVersion(t *testing.T) {
	for _, c := range []struct {
		gate, version string
		wantOff       bool
	}{
		{"ImageVolume", "1.34.3", true},
		{"ImageVolume", "1.35", false},
		{"ImageVolume", "1.38", false},
		{"VolumeBindMountOptions", "1.37.4", true},
		{"VolumeBindMountOptions", "1.38", true},
		{"EvictionRequestAPI", "v1.38.1-eks-1", true},
		{"EvictionRequestAPI", "1.100", false},
	} {
		if off := slices.Contains(GatesOffByDefault(version.MustParseGeneric(c.version)), c.gate); off != c.wantOff {
			t.Errorf("%s on %s: off is %t, want %t", c.gate, c.version, off, c.wantOff)
		}
	}
}
