package conflict

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/merge"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// caseKeys are the keys of a case. The top of testdata/rules.yaml explains them.
var caseKeys = []string{"name", "kind", "schema", "admitted", "claimedVolumes", "object", "template", "higher", "want", "conflicts"}

func readCases(t *testing.T) []*manifest.Document {
	t.Helper()
	var cases []*manifest.Document
	for _, file := range []string{"testdata/rules.yaml", "testdata/placement.yaml"} {
		documents, err := manifest.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, documents...)
	}
	return cases
}

func textsOf(list *jsontree.Node) (texts []string) {
	for _, item := range list.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

func rankByID(origin *jsontree.Origin) int { return int(origin.TemplateID) }

// resolveCase merges a case's templates under its object, and resolves the result.
func resolveCase(t *testing.T, c *jsontree.Node) (*jsontree.Node, []Conflict) {
	t.Helper()
	shape := kubetest.Shape(t, c.Get("kind").Text())
	if c.Get("schema") != nil {
		shape = kubetest.CustomShape(t, c.Get("schema"))
	}
	options := Options{Arrival: authorship.Applied, Rank: rankByID, ClaimedVolumes: textsOf(c.Get("claimedVolumes"))}
	if c.Get("admitted").IsTrue() {
		options.Arrival = authorship.Admitted
	}
	partials := []merge.Partial{
		{Root: kubetest.Template(c.Get("template"), "template", 1)},
		{Root: kubetest.Template(c.Get("higher"), "higher", 2)},
	}
	merged, _ := merge.Under(c.Get("object"), shape, partials, authorship.New(c.Get("object"), options.Arrival))
	return Resolve(merged, shape, options)
}

func TestRules(t *testing.T) {
	for _, document := range readCases(t) {
		c := document.Root
		t.Run(c.Get("name").Text(), func(t *testing.T) {
			for _, member := range c.Members() {
				if !slices.Contains(caseKeys, member.Key) {
					t.Fatalf("%s is no key of a case: use one of %q", member.Key, caseKeys)
				}
			}
			resolved, conflicts := resolveCase(t, c)
			want := c.Get("want")
			if want == nil {
				want = c.Get("object")
			}
			kubetest.WantTree(t, resolved, want)

			var got []string
			for _, conflict := range conflicts {
				text := conflict.Path + ": " + conflict.Reason
				if conflict.Template != "template" {
					text = conflict.Template + ": " + text
				}
				got = append(got, text)
			}
			if want := textsOf(c.Get("conflicts")); !slices.Equal(got, want) {
				t.Errorf("the conflicts differ\n got %q\nwant %q", got, want)
			}
		})
	}
}

func TestTheLargestAnnotationGoesWhenTheyAreTooLargeTogether(t *testing.T) {
	resolved, conflicts := resolveCase(t, oversizedAnnotations())
	if annotations := resolved.At("metadata", "annotations"); annotations.Len() != 2 || annotations.Get("large") != nil {
		t.Errorf("%d annotations are left, want own and small", annotations.Len())
	}
	want := `template "template": metadata.annotations.large is left out: the annotations would be over 256 KiB`
	if len(conflicts) != 1 || conflicts[0].String() != want {
		t.Errorf("got %q, want %q", conflicts, want)
	}
}

// oversizedAnnotations is a case that is too large for testdata.
func oversizedAnnotations() *jsontree.Node {
	return jsontree.MustParse(fmt.Sprintf(
		`{"object": {"metadata": {"annotations": {"own": %q}}}, "template": {"metadata": {"annotations": {"large": %q, "small": "x"}}}}`,
		strings.Repeat("x", 200<<10), strings.Repeat("x", 50<<10)))
}

func TestAnOverridesValueNeverLoses(t *testing.T) {
	byOverride := jsontree.NewBool(true).WithOrigin(&jsontree.Origin{Template: "override", Override: true})
	byTemplate := kubetest.Template(jsontree.NewBool(true), "template", 9)
	merged := kubetest.Tree(t, `{spec: {}}`).
		WithAt([]string{"spec", "shareProcessNamespace"}, byOverride).WithAt([]string{"spec", "hostPID"}, byTemplate)
	resolved, _ := Resolve(merged, kubetest.Shape(t, "Pod"), Options{Rank: rankByID})
	kubetest.WantTree(t, resolved, kubetest.Tree(t, `{spec: {shareProcessNamespace: true}}`))
}

// nameOfRule is the same wherever one rule is listed.
func nameOfRule(r rule) string {
	if e, ok := r.(*exclusion); ok {
		return fmt.Sprintf("%q at %p", e.reason, e)
	}
	return runtime.FuncForPC(reflect.ValueOf(r).Pointer()).Name()
}

func TestEveryRuleRemovesAValueInSomeCase(t *testing.T) {
	unreached := map[string]bool{}
	original := rulesByType
	t.Cleanup(func() { rulesByType = original })
	rulesByType = map[string][]rule{}
	for typeName, rules := range original {
		for _, r := range rules {
			name := nameOfRule(r)
			unreached[name] = true
			rulesByType[typeName] = append(rulesByType[typeName], ruleFunc(func(s *scope) {
				if r.check(s); len(s.found.losers) > 0 {
					delete(unreached, name)
				}
			}))
		}
	}
	resolveCase(t, oversizedAnnotations())
	for _, document := range readCases(t) {
		resolveCase(t, document.Root)
	}
	for _, name := range slices.Sorted(maps.Keys(unreached)) {
		t.Errorf("no case reaches the rule %s: add one to testdata/rules.yaml", name)
	}
}

func TestTheSchemaHasEveryTypeAndPathOfTheRules(t *testing.T) {
	wantPath := func(typeName string, c condition) {
		at := schema.Named(typeName)
		for _, key := range c.keys {
			at = at.Child(key)
		}
		if at == nil {
			t.Errorf("%s has no field %s", typeName, strings.Join(c.keys, "."))
		}
	}
	for typeName, rules := range rulesByType {
		if schema.Named(typeName) == nil {
			t.Errorf("the schema has no type %s", typeName)
		}
		for _, r := range rules {
			e, ok := r.(*exclusion)
			if !ok {
				continue
			}
			firstIn, othersIn := "core/v1.Container", "core/v1.Container"
			switch e.paths {
			case allAtSelf:
				firstIn, othersIn = typeName, typeName
			case othersAtContainer:
				firstIn = typeName
			}
			wantPath(firstIn, e.first)
			for _, other := range e.others {
				wantPath(othersIn, other)
			}
		}
	}
}
