package update_test

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/update"
)

func TestReconcileTellsPendingChangesFromThoseOfTheWrite(t *testing.T) {
	const ab, ba = `volumes: [{name: a}, {name: b}]`, `volumes: [{name: b}, {name: a}]`
	for _, test := range []struct {
		name, stored, write, fromStored, fromWrite string
		// want is the result that leaves pending changes out, and wantCurrent the one that takes a new revision.
		want, wantCurrent string
	}{
		{"a dropped value comes back", `hostname: a, subdomain: t`, `hostname: b`, `hostname: a, subdomain: t`, `hostname: b, subdomain: t`,
			`hostname: b, subdomain: t`, `hostname: b, subdomain: t`},
		{"a changed value is pending", `subdomain: old`, `subdomain: old`, `subdomain: new`, `subdomain: new`, `subdomain: old`, `subdomain: new`},
		{"a new field is pending", `hostname: a`, `hostname: b`, `hostname: a, subdomain: t`, `hostname: b, subdomain: t`, `hostname: b`, `hostname: b, subdomain: t`},
		{"a removal is pending", ab, ab, `volumes: [{name: a}]`, `volumes: [{name: a}]`, ab, `volumes: [{name: a}]`},
		{"a value that follows from the write is not pending", `hostname: a, subdomain: a`, `hostname: b, subdomain: a`, `hostname: a, subdomain: a`, `hostname: b, subdomain: b`,
			`hostname: b, subdomain: b`, `hostname: b, subdomain: b`},
		{"only a new revision reorders the same items", ab, `volumes: [{name: a}]`, ba, ba, ab, ba},
		{"an order that follows from the write is not pending", ab, `volumes: [{name: b}]`, ab, ba, ba, ba},
	} {
		t.Run(test.name, func(t *testing.T) {
			versions := update.Versions{Stored: pod(t, test.stored), Write: pod(t, test.write), FromStored: pod(t, test.fromStored), FromWrite: pod(t, test.fromWrite)}
			shape := kubetest.Shape(t, "Pod")
			wantSpec(t, update.Reconciler{}.Reconcile(versions, shape), test.want)
			wantSpec(t, update.Reconciler{TakePending: true, Outdated: true}.Reconcile(versions, shape), test.wantCurrent)
		})
	}
}
