package controller

import (
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

func TestThePlanIsKeptUntilSomethingChangesThatTheWebhooksHold(t *testing.T) {
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var generation int64
	meta := func(namespace, name string) metav1.ObjectMeta {
		generation++
		return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + name), Generation: generation}
	}
	sets := func(hostname string) v1alpha1.TemplateSpec {
		return v1alpha1.TemplateSpec{Template: &runtime.RawExtension{Raw: []byte(`{"spec": {"hostname": "` + hostname + `"}}`)}}
	}
	selects := func(label string) v1alpha1.TemplateSpec {
		spec := sets("a")
		spec.Match = &v1alpha1.Match{ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{label: "x"}}}
		return spec
	}
	cluster, tenant := map[string]*v1alpha1.ClusterBaseTemplate{}, map[string]*v1alpha1.BaseTemplate{}
	var p plan
	for _, step := range []struct {
		what, namespace, name string
		spec                  v1alpha1.TemplateSpec
		plansAgain            bool
	}{
		{"a new cluster template", "", "base", sets("a"), true},
		{"an edit of its content", "", "base", sets("b"), false},
		{"a tenant's first template", "shop", "one", sets("a"), true},
		{"its second", "shop", "two", sets("a"), false},
		{"its first match", "shop", "two", selects("a"), true},
		{"an edit of that match", "shop", "two", selects("b"), false},
		{"a new match in the cluster", "", "base", selects("a"), true},
		{"an edit of that match", "", "base", selects("b"), true},
	} {
		if step.namespace == "" {
			cluster[step.name] = &v1alpha1.ClusterBaseTemplate{ObjectMeta: meta("", step.name), Spec: step.spec}
		} else {
			tenant[step.name] = &v1alpha1.BaseTemplate{ObjectMeta: meta(step.namespace, step.name), Spec: step.spec}
		}
		p.follow(compiler.Compile(templates.Contents{ClusterTemplates: inOrder(cluster), Templates: inOrder(tenant)}), Names{}, nil)
		if got := p.webhooks == nil; got != step.plansAgain {
			t.Errorf("after %s, that it plans again is %v", step.what, got)
		}
		p.webhooks = planWebhooks(p.config(nil, ""))
	}
}

func inOrder[T any](byName map[string]T) (all []T) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return all
}
