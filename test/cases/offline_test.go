package cases

import (
	"errors"
	"math"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

func TestOffline(t *testing.T) {
	crds, err := templates.Load(crdFile)
	if err != nil {
		t.Fatal(err)
	}
	eachCase(t, "offline", math.MaxInt, func(t *testing.T, c testCase) {
		got := preview(t, c, crds)
		for _, fault := range c.faults(got) {
			t.Error(fault)
		}
	})
}

func preview(t *testing.T, c testCase, crds *templates.Source) outcome {
	standIns := []*jsontree.Node{c.namespaceObject()}
	for _, object := range c.Get("setup").Items() {
		if object.Get("kind").Text() == "ConfigMap" {
			standIns = append(standIns, object)
		}
	}
	sources := []*templates.Source{crds}
	for _, layer := range [][]*jsontree.Node{standIns, c.resources(c.Get("beneath")), c.templates()} {
		if len(layer) == 0 {
			continue
		}
		source, err := templates.Parse("layer.json", stream(layer...))
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, source)
	}
	compiler, err := templates.NewCompiler(templates.Options{ClusterName: "local", ClusterLabels: map[string]string{"env": "dev"}})
	if err != nil {
		t.Fatal(err)
	}
	catalog := compiler.Compile(templates.Contents{Sources: sources})
	if c.Get("invalid") != nil {
		var problems []error
		for _, info := range catalog.Templates() {
			for _, problem := range info.Problems {
				problems = append(problems, problem)
			}
		}
		return outcome{refusal: errors.Join(problems...)}
	}

	first, err := catalog.Preview(t.Context(), templates.Request{Object: c.object().Append(nil)})
	if err != nil {
		return outcome{refusal: err}
	}
	second, err := catalog.Preview(t.Context(), templates.Request{Object: first.Object()})
	if err != nil {
		t.Errorf("a second pass refuses the result: %v", err)
	} else if second.Patch != nil {
		t.Errorf("a second pass changes the result: %s", second.Patch)
	}
	return outcome{object: jsontree.MustParse(string(first.Object())), warnings: first.Warnings}
}
