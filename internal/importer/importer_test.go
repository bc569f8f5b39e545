package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

func converted(template draft.Template) draft.Conversion {
	return draft.Conversion{Rules: []draft.Rule{{File: "p.yaml", Line: 1, Name: "Assign a"}}, Outcome: draft.Converted, Templates: []draft.Template{template}}
}

func withPartial(partial string) v1alpha1.TemplateSpec {
	return v1alpha1.TemplateSpec{Match: &v1alpha1.Match{}, Template: &runtime.RawExtension{Raw: []byte(partial)}}
}

func TestTemplatesGetDistinctNames(t *testing.T) {
	long := strings.Repeat("a", 250) + ".bcdef"
	var conversions []draft.Conversion
	for _, template := range []draft.Template{
		{Namespace: "shop", Name: "web"}, {Name: "web"}, {Name: "web"}, {Namespace: "shop", Name: "own"}, {Namespace: "lab", Name: "own"},
		{Name: long}, {Name: long},
	} {
		conversions = append(conversions, converted(template))
	}
	makeNamesDistinct(conversions)
	var got []string
	for _, conversion := range conversions {
		got = append(got, conversion.Templates[0].Name)
	}
	want := []string{"web-3", "web", "web-2", "own", "own", long[:253], long[:250] + "-2"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("names (-want +got):\n%s", diff)
	}
}

func TestTheEngineChecksEachTemplate(t *testing.T) {
	growing := withPartial(`{}`)
	growing.GoTemplate = true
	growing.Overrides = []v1alpha1.Override{{Patch: []v1alpha1.Operation{{Path: "/spec/containers/*/image", Value: []byte(`"mirror/{{ .item.image }}"`)}}}}
	custom := withPartial(`{"spec":{"size":1}}`)
	custom.Target = &v1alpha1.Target{Group: "example.com", Kind: "Widget"}

	for name, c := range map[string]struct {
		spec    v1alpha1.TemplateSpec
		outcome draft.Outcome
		says    string
	}{
		"a sound one stays":                    {withPartial(`{"spec":{"hostname":"a"}}`), draft.Converted, "converted to t"},
		"an unknown field declines the rule":   {withPartial(`{"spec":{"hostnme":"a"}}`), draft.Declined, "hostnme"},
		"a value that grows declines the rule": {growing, draft.Declined, "did not converge"},
		"a CRD that is missing declines it":    {custom, draft.Declined, "no CRD defines Widget.example.com in the input"},
	} {
		t.Run(name, func(t *testing.T) {
			conversions := []draft.Conversion{converted(draft.Template{Name: "t", Spec: c.spec})}
			if err := check(t.Context(), conversions, nil); err != nil {
				t.Fatal(err)
			}
			var verdicts strings.Builder
			if err := WriteVerdicts(&verdicts, conversions); err != nil {
				t.Fatal(err)
			}
			keepsTemplate := len(conversions[0].Templates) > 0
			if conversions[0].Outcome != c.outcome || keepsTemplate != (c.outcome == draft.Converted) || !strings.Contains(verdicts.String(), c.says) {
				t.Errorf("want %s and %q, got:\n%s", c.outcome, c.says, verdicts.String())
			}
		})
	}
}

func TestAPolicysTextStaysInsideItsComment(t *testing.T) {
	const breaksOut = "x\n---\nkind: Pod\u2028a: b\u0085c: d\re: f"
	conversion := converted(draft.Template{Name: "t", Differences: []string{breaksOut, strings.Repeat("word ", 50)}, Spec: withPartial(`{}`)})
	conversion.Rules[0].Name = breaksOut
	var out strings.Builder
	if err := WriteTemplates(&out, []draft.Conversion{conversion}); err != nil {
		t.Fatal(err)
	}
	documents, err := manifest.Parse("out.yaml", []byte(out.String()))
	if err != nil || len(documents) != 1 || documents[0].Root.Len() != 4 {
		t.Errorf("want one template with its four fields, got %v:\n%s", err, out.String())
	}
}

func TestFilesJoinedWithoutASeparatorAreAnError(t *testing.T) {
	const policy = "apiVersion: mutations.gatekeeper.sh/v1\nkind: Assign\n"
	documents, err := manifest.ParseObjects("joined.yaml", []byte(policy+policy))
	if err != nil {
		t.Fatal(err)
	}
	conversions, err := Convert(t.Context(), documents)
	if len(conversions) > 0 || err == nil || !strings.Contains(err.Error(), "joined.yaml:3") {
		t.Errorf("want only an error with the line, got %v and %v", conversions, err)
	}
}

const podDefault = "---\n{apiVersion: kubeflow.org/v1alpha1, kind: PodDefault, metadata: {name: %s, namespace: lab}, spec: {selector: {}, labels: {a: b}}}\n"

func parse(t *testing.T, file, text string) []*manifest.Document {
	t.Helper()
	documents, err := manifest.ParseObjects(file, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return documents
}

func TestAFileThatIsGivenTwiceCountsOnce(t *testing.T) {
	text := fmt.Sprintf(podDefault, "a")
	conversions, err := Convert(t.Context(), append(parse(t, "in/a.yaml", text), parse(t, "./in/a.yaml", text)...))
	if err != nil || len(conversions) != 1 {
		t.Errorf("want one conversion, got %v and %v", conversions, err)
	}
}

func TestAPolicyWithHalfItsTypeIsAnError(t *testing.T) {
	for _, text := range []string{"kind: ClusterPolicy\nspec: {}", "apiVersion: kyverno.io/v1\nspec: {}"} {
		if _, err := Convert(t.Context(), parse(t, "p.yaml", text)); err == nil || !strings.Contains(err.Error(), "p.yaml:1: an object needs both") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestWhatIsOverANamespacesLimitIsDeclined(t *testing.T) {
	var text strings.Builder
	for i := range 101 {
		fmt.Fprintf(&text, podDefault, fmt.Sprint("p", i))
	}
	conversions, err := Convert(t.Context(), parse(t, "p.yaml", text.String()))
	if converted, declined := Count(conversions, draft.Converted), Count(conversions, draft.Declined); err != nil || converted != 100 || declined != 1 {
		t.Errorf("%d converted, %d declined, %v", converted, declined, err)
	}
}
