package update_test

import (
	"slices"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/update"
)

func TestKeepImmutableUndoesOnlyTheTemplatesChanges(t *testing.T) {
	const ownsHostname = `"f:hostname": {}`
	for _, test := range []struct{ name, stored, owns, write, gives, want, kept string }{
		{"a new revision's value is held back", `hostname: a, subdomain: old`, ownsHostname, `hostname: a`, `subdomain: new`, `hostname: a, subdomain: old`, "spec.subdomain"},
		{"a new revision's field is held back", `hostname: a`, ownsHostname, `hostname: a`, `subdomain: new`, `hostname: a`, "spec.subdomain"},
		{"a deleted template's value comes back", `hostname: a, subdomain: old`, ownsHostname, `hostname: a`, ``, `hostname: a, subdomain: old`, ""},
		{"the author's change is left for the API server to refuse", `hostname: a`, ownsHostname, `hostname: b`, ``, `hostname: b`, ""},
		{"an added container takes a new image and nothing else", `containers: [{name: app}, {name: proxy, image: old, workingDir: /old}]`, `"f:containers": {'k:{"name":"app"}': {"f:name": {}}}`,
			`containers: [{name: app}]`, `containers: [{name: proxy, image: new, workingDir: /new}]`,
			`containers: [{name: app}, {name: proxy, image: new, workingDir: /old}]`, "spec.containers[proxy].workingDir"},
		{"a list that may grow does", `tolerations: [{key: a}]`, `"f:tolerations": {}`, `tolerations: [{key: a}]`, `tolerations: [{key: t}]`, `tolerations: [{key: a}, {key: t}]`, ""},
		{"a number that may fall does", `activeDeadlineSeconds: 60`, ``, ``, `activeDeadlineSeconds: 30`, `activeDeadlineSeconds: 30`, ""},
		{"a number that may only fall does not rise", `activeDeadlineSeconds: 60`, ``, ``, `activeDeadlineSeconds: 90`, `activeDeadlineSeconds: 60`, "spec.activeDeadlineSeconds"},
	} {
		t.Run(test.name, func(t *testing.T) {
			stored, write := owned(t, pod(t, test.stored), "Update", test.owns), pod(t, test.write)
			result, kept := update.KeepImmutable(stored, write, given(t, write, test.gives), kubetest.Shape(t, "Pod"), true)
			wantSpec(t, result, test.want)
			isWanted := func(k update.Kept) bool { return k.Path == test.kept && k.Origin != nil }
			if test.kept == "" && len(kept) > 0 || test.kept != "" && !slices.ContainsFunc(kept, isWanted) {
				t.Errorf("kept %v, want %q", kept, test.kept)
			}
		})
	}
}

func TestTheRecordOfAnOverrideTellsTheSameManifestFromAnEdit(t *testing.T) {
	shape, written := kubetest.Shape(t, "Pod"), pod(t, `hostname: own`)
	stored := owned(t, update.RecordOverridden(written, given(t, written, `hostname: forced`), shape), "Update", `"f:hostname": {}`)
	for write, want := range map[string]string{`hostname: own`: `hostname: forced`, `hostname: edited`: `hostname: edited`} {
		result, _ := update.KeepImmutable(stored, pod(t, write), pod(t, write), shape, true)
		wantSpec(t, result, want)
	}
}

func TestOnlyAnAuthorsValueThatCannotChangeIsRecorded(t *testing.T) {
	for name, test := range map[string]struct{ written, result string }{
		"an image can change":       {`containers: [{name: app, image: own}]`, `containers: [{name: app, image: forced}]`},
		"the author wrote no value": {`subdomain: own`, `subdomain: own, hostname: forced`},
	} {
		if record := update.RecordOverridden(pod(t, test.written), pod(t, test.result), kubetest.Shape(t, "Pod")).At(update.OverriddenPath...); record != nil {
			t.Errorf("%s, and the record is %s", name, record)
		}
	}
}
