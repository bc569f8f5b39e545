package update_test

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/update"
)

func TestLosesSeesWhatMayHaveComeFromATemplate(t *testing.T) {
	const ownsHostname = `"f:hostname": {}`
	for _, test := range []struct {
		name, stored, next string
		// A row has either the fields that a manager owns, or the spec that kubectl apply sent.
		owns, lastApplied string
		loses, mayLose    bool
	}{
		{name: "an addition", stored: `hostname: a`, owns: ownsHostname, next: `hostname: a, subdomain: b`},
		{name: "dropping a value that nobody owns", stored: `hostname: a, subdomain: t`, owns: ownsHostname, next: `hostname: a`, loses: true, mayLose: true},
		{name: "changing a value that nobody owns", stored: `hostname: a, subdomain: t`, owns: ownsHostname, next: `hostname: a, subdomain: b`, loses: true, mayLose: true},
		{name: "changing an owned value, which an override may have written", stored: `hostname: a`, owns: ownsHostname, next: `hostname: b`, mayLose: true},
		{name: "dropping an item of a list with one owner", stored: `tolerations: [{key: a}, {key: t}]`, owns: `"f:tolerations": {}`, next: `tolerations: [{key: a}]`, loses: true, mayLose: true},
		{name: "changing what kubectl apply sent", stored: `hostname: a`, lastApplied: `hostname: a`, next: `hostname: b`},
		{name: "writing an overridden value back", stored: `hostname: t`, lastApplied: `hostname: a`, next: `hostname: a`, loses: true, mayLose: true},
		{name: "writing a removed field back", stored: `hostname: a`, lastApplied: `hostname: a, subdomain: b`, next: `hostname: a, subdomain: b`, loses: true, mayLose: true},
		{name: "writing a removed item back", stored: `volumes: [{name: a}]`, lastApplied: `volumes: [{name: a}, {name: b}]`, next: `volumes: [{name: a}, {name: b}]`, loses: true, mayLose: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			stored, next := owned(t, pod(t, test.stored), "Update", test.owns), pod(t, test.next)
			if test.lastApplied != "" {
				stored, next = applied(t, stored, test.lastApplied), applied(t, next, test.next)
			}
			shape := kubetest.Shape(t, "Pod")
			if loses, mayLose := update.Loses(stored, next, shape), update.MayLose(stored, next, shape); loses != test.loses || mayLose != test.mayLose {
				t.Errorf("Loses is %t and MayLose %t, want %t and %t", loses, mayLose, test.loses, test.mayLose)
			}
		})
	}
}
