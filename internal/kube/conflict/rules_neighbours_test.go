package conflict

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

// Allocations stand for the work, since they do not depend on the machine.
func TestThePodsOwnTermsAreNotComparedInPairs(t *testing.T) {
	allocations := func(count int) float64 {
		terms := func(app string) string {
			return `{` + required + `: [` + strings.Repeat(`{topologyKey: zone, labelSelector: {matchLabels: {app: `+app+`}}}, `, count) + `]}`
		}
		c := kubetest.Tree(t, `{object: {spec: {affinity: {podAffinity: `+terms("a")+`, podAntiAffinity: `+terms("b")+`}}},
  template: {spec: {affinity: {nodeAffinity: {`+preferred+`: [{weight: 1, preference: {}}]}}}}}`)
		return testing.AllocsPerRun(1, func() { resolveCase(t, c) })
	}
	if few, many := allocations(50), allocations(200); many > 6*few {
		t.Errorf("four times the terms take %.0f allocations in place of %.0f", many, few)
	}
}
