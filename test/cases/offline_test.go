package cases

import (
	"errors"
	"math"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

func TestOffline(t *testing.T) {
	eachOfflineCase(t, func(t *testing.T, c testCase, catalog *templates.Catalog) {
		got := preview(t, c, catalog, func(object []byte) templates.Request { return templates.Request{Object: object} })
		for _, fault := range c.faults(got) {
			t.Error(fault)
		}
	})
}

// Each object is parsed into an arena, as the webhook does it. Whatever the catalog keeps of one
// request's tree is poison when the next request reads it.
func TestOfflineWithPoisonedArenas(t *testing.T) {
	t.Cleanup(jsontree.PoisonArenas())
	eachOfflineCase(t, func(t *testing.T, c testCase, catalog *templates.Catalog) {
		arena := jsontree.NewArena()
		inArena := func(object []byte) templates.Request {
			arena.Reset()
			parsed, err := arena.Parse(object, math.MaxInt)
			must(t, err)
			return templates.Request{Parsed: parsed} //nolint:staticcheck // Only this field brings a tree in an arena to Preview.
		}
		for range 2 {
			for _, fault := range c.faults(preview(t, c, catalog, inArena)) {
				t.Error(fault)
			}
		}
	})
}

func eachOfflineCase(t *testing.T, run func(*testing.T, testCase, *templates.Catalog)) {
	crds, err := templates.Load(crdFile)
	must(t, err)
	eachCase(t, "offline", math.MaxInt, func(t *testing.T, c testCase) { run(t, c, compile(t, c, crds)) })
}

func compile(t *testing.T, c testCase, crds *templates.Source) *templates.Catalog {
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
	return compiler.Compile(templates.Contents{Sources: sources})
}

func preview(t *testing.T, c testCase, catalog *templates.Catalog, requestFor func(object []byte) templates.Request) outcome {
	if c.Get("invalid") != nil {
		var problems []error
		for _, info := range catalog.Templates() {
			for _, problem := range info.Problems {
				problems = append(problems, problem)
			}
		}
		return outcome{refusal: errors.Join(problems...)}
	}

	first, err := catalog.Preview(t.Context(), requestFor(c.object().Append(nil)))
	if err != nil {
		return outcome{refusal: err}
	}
	result := first.Object()
	second, err := catalog.Preview(t.Context(), requestFor(result))
	if err != nil {
		t.Errorf("a second pass refuses the result: %v", err)
	} else if second.Patch != nil {
		t.Errorf("a second pass changes the result: %s", second.Patch)
	}
	return outcome{object: jsontree.MustParse(string(result)), warnings: first.Warnings}
}
