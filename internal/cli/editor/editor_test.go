package editor

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

func TestTheSchemaAgreesWithTheCRDAndReachesIntoPods(t *testing.T) {
	data, err := Schema(nil)
	if err != nil {
		t.Fatal(err)
	}
	var root node
	if err := json.Unmarshal(data, &root); err != nil {
		t.Fatal(err)
	}
	resolve := func(n *node) *node {
		if n != nil && n.Ref != "" {
			return root.Definitions[strings.TrimPrefix(n.Ref, "#/definitions/")]
		}
		return n
	}
	var compare func(path string, crd *jsontree.Node, ours *node)
	compare = func(path string, crd *jsontree.Node, ours *node) {
		if ours = resolve(ours); ours == nil {
			t.Fatalf("%s is missing", path)
		}
		for _, value := range crd.Get("enum").Items() {
			if len(ours.Enum) > 0 && !slices.Contains(ours.Enum, value.Text()) {
				t.Errorf("%s does not allow %s", path, value)
			}
		}
		for _, field := range crd.Get("properties").Members() {
			compare(path+"."+field.Key, field.Value, ours.Properties[field.Key])
		}
		if items := crd.Get("items"); items != nil {
			compare(path+"[]", items, ours.Items)
		}
	}
	crds, err := manifest.ReadFile("../../../charts/undercoat/files/crds/undercoat.dev_clusterbasetemplates.yaml")
	if err != nil {
		t.Fatal(err)
	}
	spec := root.AllOf[0].Then.Properties["spec"].AllOf
	compare("spec", crds[0].Root.At("spec", "versions").Items()[0].At("schema", "openAPIV3Schema", "properties", "spec"), spec[0])

	withoutTarget := spec[1+slices.IndexFunc(spec[1:], func(n *node) bool { return n.If.AnyOf[len(n.If.AnyOf)-1].Not != nil })]
	compare("template", jsontree.MustParse(`{"properties":{"spec":{"properties":{"containers":{"items":{"properties":{"image":{}}}}}}}}`),
		withoutTarget.Then.Properties["template"])

	inTargets := spec[1+slices.IndexFunc(spec[1:], func(n *node) bool {
		return slices.Contains(n.If.AnyOf[1].Properties["targets"].Contains.Properties["kind"].Enum, "Service")
	})]
	compare("template", jsontree.MustParse(`{"properties":{"spec":{"properties":{"sessionAffinity":{}}}}}`), inTargets.Then.Properties["template"])
}
