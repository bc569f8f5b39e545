package templates_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

func (d dice) labelSet() labels.Set {
	set := labels.Set{}
	for range d.IntN(4) {
		set[d.one("a", "b", "c")] = d.one("", "x", "y")
	}
	return set
}

func (d dice) selector() *metav1.LabelSelector {
	selector := &metav1.LabelSelector{}
	if d.IntN(3) == 0 {
		selector.MatchLabels = d.labelSet()
	}
	for range d.IntN(3) {
		term := metav1.LabelSelectorRequirement{Key: d.one("a", "b", "c"), Operator: metav1.LabelSelectorOperator(d.one("In", "NotIn", "Exists", "DoesNotExist"))}
		if term.Operator == "In" || term.Operator == "NotIn" {
			term.Values = []string{d.one("", "x", "y"), d.one("", "x", "y")}
		}
		selector.MatchExpressions = append(selector.MatchExpressions, term)
	}
	return selector
}

func TestTheIndexSelectsWhatKubernetesSelectorsDo(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 2))}
	var policies []*v1alpha1.ClusterBaseTemplate
	for i := range 1100 { // more than are counted on the stack
		policies = append(policies, &v1alpha1.ClusterBaseTemplate{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("p%04d", i)},
			Spec:       v1alpha1.TemplateSpec{Match: &v1alpha1.Match{ObjectSelector: d.selector(), NamespaceSelector: d.selector()}},
		})
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	catalog := compiler.Compile(templates.Contents{ClusterTemplates: policies})
	holds := func(written *metav1.LabelSelector, set labels.Set) bool {
		selector, err := metav1.LabelSelectorAsSelector(written)
		if err != nil {
			t.Fatal(err)
		}
		return selector.Matches(set)
	}
	for range 60 {
		ofObject, ofNamespace := d.labelSet(), d.labelSet()
		var want []string
		for _, policy := range policies {
			if match := policy.Spec.Match; holds(match.ObjectSelector, ofObject) && holds(match.NamespaceSelector, ofNamespace) {
				want = append(want, policy.Name)
			}
		}
		written := tree{"a": nil} // null is absent
		for key, value := range ofObject {
			written[key] = value
		}
		object, _ := json.Marshal(tree{"apiVersion": "v1", "kind": "Pod", "metadata": tree{"labels": written}})
		result, err := catalog.Apply(t.Context(), templates.Request{
			Object: object, Namespace: "shop",
			LookUpNamespace: func(context.Context, string) (*metav1.ObjectMeta, error) {
				return &metav1.ObjectMeta{Labels: ofNamespace}, nil
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Sorted(slices.Values(result.Applied)); len(want) == 0 || !slices.Equal(got, want) {
			t.Fatalf("labels %v in a namespace with %v: got %v, want %v", ofObject, ofNamespace, got, want)
		}
	}
}

// BenchmarkBystanders shows what a request pays for policies that select other objects.
func BenchmarkBystanders(b *testing.B) {
	for _, match := range []string{"objectSelector: {matchLabels: {app: a#}}", "names: [app-#]", "names: [app-#-*]", `names: ["*-#"]`, "namespaces: [team-#-*]"} {
		for _, count := range []int{1, 1000} {
			others := crowd{specs: []string{"match: {" + match + "}, " + labelAndEnv}}
			catalog := compileCrowd(b, append(others.policies("t", count), clusterPolicy("one", everyPod+"extends: [parent]")))
			b.Run(fmt.Sprintf("%s/%d", match, count), func(b *testing.B) {
				for b.Loop() {
					if result, err := catalog.Apply(b.Context(), templates.Request{Object: []byte(crowdedPod)}); err != nil || len(result.Applied) != 1 {
						b.Fatalf("got %v, %v", result, err)
					}
				}
			})
		}
	}
}

func TestANamespaceIsReadOnlyForAPolicyThatHangsOnIt(t *testing.T) {
	catalog := catalogOf(t, header+"metadata: {name: p}\nspec: {match: {objectSelector: {matchLabels: {app: web}}, namespaceSelector: {matchLabels: {stage: prod}}}}")
	unreadable := errors.New("no answer")
	for app, want := range map[string]error{"web": unreadable, "db": nil} {
		_, err := catalog.Apply(t.Context(), templates.Request{
			Object:          fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"shop","labels":{"app":%q}}}`, app),
			LookUpNamespace: func(context.Context, string) (*metav1.ObjectMeta, error) { return nil, unreadable },
		})
		if !errors.Is(err, want) {
			t.Errorf("app %s: got %v, want %v", app, err, want)
		}
	}
}
