package commands

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/printable"
)

func expectPrintable(t *testing.T, what, output string) {
	t.Helper()
	if strings.ContainsAny(output, "\x1b\u009b\u202e\r") || strings.Contains(strings.ReplaceAll(output, " ", ""), "\nFORGED") {
		t.Errorf("%s prints %q", what, output)
	}
}

func TestAnOwnersNameStaysText(t *testing.T) {
	needCluster(t)
	check(t, cluster.CreateNamespace(t.Context(), "owners", nil))
	t.Cleanup(func() { mustKubectl(t, "delete", "--wait=false", "namespace/owners") })
	const hostile = "a\x1b[2J\u009b\u202e\r\nFORGED"
	names := []string{"web -n owners; echo $(echo second) #", "--all", "it's `echo second`", hostile}
	ownedPod := func(i int, kind, name string) string {
		quoted := func(text string) string { return `"` + printable.Line(text) + `"` }
		// The garbage collector knows no such version, and so leaves the Pod alone.
		return fmt.Sprintf(`---
{apiVersion: v1, kind: Pod, metadata: {name: owned-%d, namespace: owners, annotations: {note: %[3]s},
  ownerReferences: [{apiVersion: apps/v9, kind: %[2]s, name: %[3]s, uid: "1", controller: true}]}, spec: {containers: [{name: app, image: "app:1"}]}}
`, i, quoted(kind), quoted(name))
	}
	objects := ownedPod(len(names), "Box; echo second"+hostile, "box")
	for i, name := range names {
		objects += ownedPod(i, "Deployment", name)
	}
	applyEventually(t, objects)
	applyEventually(t, `{apiVersion: undercoat.dev/v1alpha1, kind: BaseTemplate, metadata: {name: late, namespace: owners},
  spec: {match: {}, template: {metadata: {annotations: {given: "`+printable.Line(hostile)+`"}}, spec: {hostname: late}}}}`)

	result := undercoatLive(t, "", "drift", "-n", "owners", "-o", "json")
	var found []string
	for line := range strings.Lines(result.stdout) {
		var group struct {
			Owner struct{ Kind, Name string }
			Cure  string
		}
		check(t, json.Unmarshal([]byte(line), &group))
		expectPrintable(t, "jq -r .cure", group.Cure)
		// The two functions stand in for what a fix starts with, and print the words that they are given.
		words, err := exec.CommandContext(t.Context(), "sh", "-c", `kubectl() { printf '%s\n' "$@"; }; delete() { :; }; `+group.Cure).Output()
		check(t, err)
		want := ""
		if group.Owner.Kind == "Deployment" {
			found = append(found, group.Owner.Name)
			want = "rollout\nrestart\ndeployment/" + printable.Line(group.Owner.Name) + "\n-n\nowners\n"
		}
		if string(words) != want {
			t.Errorf("a shell reads %s as %q", group.Cure, words)
		}
	}
	if !slices.Equal(found, slices.Sorted(slices.Values(names))) {
		t.Errorf("the JSON has the owners %q\n%s", found, result.stderr)
	}
	for _, args := range []string{"drift", "drift -o json", "drift --fix --dry-run", "explain --live pod/owned-3", "explain --live -o json pod/owned-3"} {
		result := undercoatLive(t, "", append(strings.Fields(args), "-n", "owners")...)
		check(t, result.gives(result.status, "FORGED"))
		expectPrintable(t, args, result.stdout+result.stderr)
	}
}

func TestAFailingConditionShowsNoValueInAnEventOrInDrift(t *testing.T) {
	needCluster(t)
	const (
		spec  = `{containers: [{name: app, image: "app:1", env: [{name: DATABASE, value: "postgres//app:CANARY@db"}]}]}`
		match = `conditions: [{name: uses-db, expression: 'object.spec.containers.exists(c, has(c.env) && c.env.exists(e, url(e.value).getHostname() == "db"))'}]`
	)
	// The API server runs a cluster template's conditions, and only Undercoat runs a tenant's.
	for namespace, test := range map[string]struct{ template, says string }{
		"leak-cluster": {`kind: ClusterBaseTemplate, metadata: {name: leak},
  spec: {match: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: leak-cluster}}, ` + match + `}}`, "match condition uses-db failed on this object"},
		"leak-tenant": {`kind: BaseTemplate, metadata: {name: leak, namespace: leak-tenant}, spec: {match: {` + match + `}}`, "in url(e.value)"},
	} {
		t.Run(namespace, func(t *testing.T) {
			check(t, cluster.CreateNamespace(t.Context(), namespace, nil))
			t.Cleanup(func() {
				mustKubectl(t, "delete", "--wait=false", "--ignore-not-found", "clusterbasetemplate/leak", "namespace/"+namespace)
			})
			pod := func(name string) string {
				return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s}, spec: %s}", name, namespace, spec)
			}
			applyEventually(t, pod("early"))
			applyEventually(t, "{apiVersion: undercoat.dev/v1alpha1, "+test.template+"}")
			eventually(t, func() error {
				if _, err := cluster.Apply(t.Context(), pod("probe"), "--dry-run=server"); err == nil {
					return errors.New("the policy is not in force")
				}
				return nil
			})
			applyEventually(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, namespace: %s},
  spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: %s}}}`, namespace, spec))
			var events string
			eventually(t, func() error {
				if events = mustKubectl(t, "get", "events", "-n", namespace); !strings.Contains(events, "uses-db") {
					return fmt.Errorf("no event names the condition:\n%s", events)
				}
				return nil
			})
			status := mustKubectl(t, "get", "replicaset/web", "-n", namespace, "-o", "jsonpath={.status}")
			drift := undercoatLive(t, "", "drift", "-n", namespace)
			check(t, drift.gives(1, "would be refused", `condition "uses-db" failed`, "in url(e.value)"))
			if all := events + status + drift.stdout + drift.stderr + replica.Logs(); strings.Contains(all, "CANARY") || !strings.Contains(events+status, test.says) {
				t.Errorf("want %q and no value in:\n%s\n%s\n%s", test.says, events, status, drift.stdout)
			}
		})
	}
}
