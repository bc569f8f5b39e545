package update_test

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/update"
)

func TestStripTakesOutOnlyWhatTemplatesGave(t *testing.T) {
	const ownsHostname = `"f:hostname": {}`
	for _, test := range []struct {
		name, stored, owns, gives, want string
		hasStopped                      bool
	}{
		{name: "a value that nobody owns goes, also if it is an older revision's",
			stored: `hostname: own, subdomain: old`, owns: ownsHostname, gives: `subdomain: new`, want: `hostname: own`},
		{name: "the author's value stays",
			stored: `hostname: own`, owns: ownsHostname, gives: `hostname: new`, want: `hostname: own`},
		{name: "another webhook's value stays",
			stored: `hostname: own, subdomain: old, schedulerName: other`, owns: ownsHostname, gives: `subdomain: new`, want: `hostname: own, schedulerName: other`},
		{name: "the value of a template that has stopped stays", hasStopped: true,
			stored: `hostname: own, subdomain: old`, owns: ownsHostname, gives: `subdomain: old`, want: `hostname: own, subdomain: old`},
		{name: "an added item goes whole",
			stored: `containers: [{name: app}, {name: proxy, workingDir: /other}]`, owns: `"f:containers": {'k:{"name":"app"}': {"f:name": {}}}`,
			gives: `containers: [{name: proxy}]`, want: `containers: [{name: app}]`},
		{name: "a list with one owner stays whole",
			stored: `tolerations: [{key: own}, {key: pool}]`, owns: `"f:tolerations": {}`, gives: `tolerations: [{key: pool}]`, want: `tolerations: [{key: own}, {key: pool}]`},
		{name: "the account goes in both spellings",
			stored: `hostname: own, serviceAccountName: old, serviceAccount: old`, owns: ownsHostname, gives: `serviceAccountName: new`, want: `hostname: own`},
	} {
		t.Run(test.name, func(t *testing.T) {
			stored, results := owned(t, pod(t, test.stored), "Update", test.owns), []*jsontree.Node{given(t, pod(t, ""), test.gives)}
			stripped := update.Strip(stored, kubetest.Shape(t, "Pod"), results, func(*jsontree.Origin) bool { return !test.hasStopped })
			wantSpec(t, stripped, test.want)
			if stripped.IsTouched() {
				t.Errorf("the result is %s, so a pass cannot start from it", stripped.Provenance())
			}
		})
	}
}
