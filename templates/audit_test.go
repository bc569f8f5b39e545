package templates_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

func TestALayerInAuditModeShowsWhatItWouldRemove(t *testing.T) {
	const (
		both      = `template: {spec: {hostname: h, containers: [{name: "*", env: [{name: A, value: a}, {name: B, value: b}]}]}}`
		onlyB     = `template: {spec: {containers: [{name: "*", env: [{name: B, value: b}]}]}}`
		elsewhere = `match: {objectSelector: {matchLabels: {app: other}}}`
		replace   = inAudit + `behavior: Replace, `
		merge     = inAudit + `behavior: Merge, `
		some      = "/spec/containers/0/env/0, /spec/hostname"
		all       = "/spec/containers/0/env, /spec/hostname"
	)
	for _, test := range []struct {
		name, lower, layer string
		use                []string
		changed, removed   string
	}{
		{name: "a Replace of a named template", lower: both, layer: replace + onlyB, use: []string{"layered"}, removed: some},
		{name: "a Replace of a policy", lower: everyPod + both, layer: replace + everyPod + onlyB, removed: some},
		{name: "a Replace of a policy that is also named", lower: everyPod + both, layer: replace + everyPod + onlyB, use: []string{"layered"}, removed: some},
		{name: "a Replace that has no match", lower: everyPod + both, layer: replace + onlyB, removed: all},
		{name: "a Merge that narrows the match", lower: everyPod + both, layer: merge + elsewhere, removed: all},
		{name: "a Merge that only adds", lower: everyPod + both, layer: merge + `template: {spec: {subdomain: s}}`, changed: "/spec/subdomain"},
		{name: "a Merge whose override removes", lower: everyPod + both, layer: merge + `overrides: [{patch: [{op: remove, path: /spec/containers/0/ports}]}]`,
			removed: "/spec/containers/0/ports"},
		{name: "a list that only loses an item is not changed", lower: everyPod + both, layer: replace + everyPod + strings.Replace(onlyB, "spec: {", "spec: {hostname: x, ", 1),
			changed: "/spec/hostname", removed: "/spec/containers/0/env/0"},
		{name: "a Replace that changes too", lower: everyPod + `template: {spec: {hostname: h, nodeSelector: {a: b}}}`,
			layer: replace + everyPod + `template: {spec: {hostname: other}}`, changed: "/spec/hostname", removed: "/spec/nodeSelector/a"},
	} {
		for trial, others := range map[string]int{"alone": 0, "in a joint trial": 20} {
			t.Run(test.name+", "+trial, func(t *testing.T) {
				documents := crowd{specs: []string{inAudit + everyPod + `template: {metadata: {labels: {l#: v}}}`}}.policies("b", others)
				lower := parseCrowd(t, append(documents, clusterPolicy("layered", test.lower)))
				upper := parseCrowd(t, []string{clusterPolicy("layered", test.layer)})
				result, err := compileSources(t, lower, upper).Apply(t.Context(), templates.Request{Object: []byte(crowdedPod), Use: test.use})
				if err != nil {
					t.Fatal(err)
				}
				audits := slices.DeleteFunc(result.Audits, func(audit templates.Audit) bool { return audit.Template != "layered" })
				if len(audits) != 1 {
					t.Fatalf("the layer has %d findings: %q", len(audits), result.Warnings)
				}
				audit := audits[0]
				changed := strings.Join(audit.Paths[:len(audit.Paths)-len(audit.Removed)], ", ")
				removed := strings.Join(slices.Sorted(slices.Values(audit.Removed)), ", ")
				if changed != test.changed || removed != test.removed {
					t.Errorf("it would change %q and remove %q", changed, removed)
				}
				warning := `template "layered" is in Audit mode, and would remove ` + strings.Join(audit.Removed, ", ")
				if slices.Contains(result.Warnings, warning) != (test.removed != "") {
					t.Errorf("the warnings are %q", result.Warnings)
				}
				if !strings.Contains(string(result.Patch), `"h"`) {
					t.Errorf("the layer beneath no longer applies: %s", result.Patch)
				}
			})
		}
	}
}
