package registration

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

func TestATenantsSummaryGivesTheEntriesThatItsTemplatesWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kinds := []schema.GroupKind{podKind, podKind, {Group: "agents.x-k8s.io", Kind: "Sandbox"}}
	onUpdates := []v1alpha1.OnUpdate{"Keep", "Keep", "Keep", "Apply", "Ignore"}
	matches := []*v1alpha1.Match{nil, nil, {}, {FailurePolicy: v1alpha1.FailurePolicyIgnore}}
	draw := func(into *Config, namespace, name string) (Template, *v1alpha1.Match) {
		template := Template{
			Name: name, Namespace: namespace, Kind: kinds[random.IntN(len(kinds))], OnUpdate: onUpdates[random.IntN(len(onUpdates))],
			Audit: random.IntN(6) == 0, NotReady: random.IntN(8) == 0,
		}
		into.Updates = append(into.Updates, template)
		match := matches[random.IntN(len(matches))]
		if match != nil {
			into.Policies = append(into.Policies, Policy{Name: name, Namespace: namespace, Kind: template.Kind, Match: *match, Audit: template.Audit})
		}
		return template, match
	}
	const clusterTemplates = 2
	for round := range 60 {
		whole := Config{Annotations: []string{"undercoat.dev/template"}, Kinds: kinds}
		for i := range clusterTemplates {
			if template, _ := draw(&whole, "", fmt.Sprint("t", i)); template.Audit {
				whole.Audits = append(whole.Audits, template.Name)
			}
		}
		summarised := whole
		summarised.Updates, summarised.Policies = slices.Clone(whole.Updates), slices.Clone(whole.Policies)
		for _, namespace := range []string{"a", "b"} {
			var tenant Tenant
			for i := random.IntN(4); i < 8; i++ {
				template, match := draw(&whole, namespace, fmt.Sprint("t", i))
				tenant.Add(template, match, i < clusterTemplates)
				if !template.Audit && slices.Contains(whole.Audits, template.Name) {
					whole.AuditsAppliedIn = append(whole.AuditsAppliedIn, namespace)
				}
			}
			summarised.AddTenant(tenant)
		}
		if want, got := whole.Mutating(), summarised.Mutating(); !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d: for %+v\ngot %+v\nwant %+v", round, whole.Updates, got, want)
		}
	}
}

func TestAFurtherUsualTemplateLeavesATenantsSummaryAlone(t *testing.T) {
	summary := func(templates ...Template) (tenant Tenant) {
		for _, template := range templates {
			tenant.Add(template, nil, false)
		}
		return tenant
	}
	first, second := Template{Name: "first", Namespace: "a", Kind: podKind}, Template{Name: "second", Namespace: "a", Kind: podKind}
	if !summary(first).Equal(summary(first, second)) {
		t.Error("a usual template changed the summary")
	}
	if second.OnUpdate = v1alpha1.OnUpdateApply; summary(first).Equal(summary(first, second)) {
		t.Error("a template with onUpdate Apply did not change the summary")
	}
}
