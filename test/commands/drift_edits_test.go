package commands

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// editsIn saves revisions of the BaseTemplate t in a new namespace.
func editsIn(t *testing.T, namespace string) (save func(spec string)) {
	t.Helper()
	needCluster(t)
	check(t, cluster.CreateNamespace(t.Context(), namespace, nil))
	t.Cleanup(func() { mustKubectl(t, "delete", "--wait=false", "namespace/"+namespace) })
	return func(spec string) {
		t.Helper()
		applyEventually(t, editedTemplate(namespace, spec))
		eventually(t, func() error {
			fields := strings.Fields(mustKubectl(t, "get", "-n", namespace, "basetemplate/t", "-o",
				"jsonpath={.metadata.generation} {.status.conditions[0].observedGeneration} {.status.conditions[0].status}"))
			if len(fields) != 3 || fields[0] != fields[1] || fields[2] != "True" {
				return fmt.Errorf("the template is not Ready: %q", fields)
			}
			return nil
		})
	}
}

func editedTemplate(namespace, spec string) string {
	return fmt.Sprintf("{apiVersion: undercoat.dev/v1alpha1, kind: BaseTemplate, metadata: {name: t, namespace: %s}, spec: {%s}}", namespace, spec)
}

// driftSays runs drift, and fails unless it prints each of the words, and none of those that start with "!".
func driftSays(t *testing.T, args string, status int, words ...string) {
	t.Helper()
	result := undercoatLive(t, "", append([]string{"drift"}, strings.Fields(args)...)...)
	check(t, result.gives(status))
	for _, word := range append(words, "!s3cret") {
		word, isUnwanted := strings.CutPrefix(word, "!")
		if strings.Contains(result.stdout+result.stderr, word) == isUnwanted {
			t.Fatalf("drift %s: %q should be there: %t\n%s%s", args, word, !isUnwanted, result.stdout, result.stderr)
		}
	}
}

// curesIn returns the cure of each owner, as Kind/name.
func curesIn(t *testing.T, namespace string) map[string]string {
	t.Helper()
	cures := map[string]string{}
	for line := range strings.Lines(undercoatLive(t, "", "drift", "-n", namespace, "-o", "json").stdout) {
		var group struct {
			Owner struct{ Kind, Name string }
			Cure  string
		}
		check(t, json.Unmarshal([]byte(line), &group))
		cures[group.Owner.Kind+"/"+group.Owner.Name] = group.Cure
	}
	return cures
}

func TestDriftComparesWithAReplacement(t *testing.T) {
	save := editsIn(t, "edits")
	const first = `match: {objectSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}},
  onUpdate: Ignore, goTemplate: true, generators: [{list: {elements: [{size: small, slots: few}, {size: large, slots: many}]}}],
  overrides: [{patch: [{path: /spec/containers/*/image, value: "app:2"}]}],
  template: {metadata: {labels: {slots: "{{ .params.slots }}"}}, spec: {terminationGracePeriodSeconds: 90, tolerations: [{key: gpu, operator: Exists}],
    containers: [{name: "*", workingDir: /theirs, env: [{name: TOKEN, value: s3cret}]}]}}`
	save(first)
	const podSpec = `{tolerations: [{key: own, operator: Exists}], containers: [{name: app, image: "app:1", workingDir: /mine}]}`
	workload := func(kind, more string) string {
		return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: edits}, spec: {%s selector: {matchLabels: {app: web, of: %[2]s}},
  template: {metadata: {labels: {app: web, of: %[2]s}}, spec: %[4]s}}}
`, kind, strings.ToLower(kind), more, podSpec)
	}
	// The LimitRange stands for all that writes to a Pod during admission and leaves no owner.
	applyEventually(t, `{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: edits}, spec: {limits: [{type: Container, default: {memory: 64Mi}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: edits}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: edits},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edits}, subjects: [{kind: User, name: edits-reader}]}`)
	bare := `{apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: edits, labels: {app: web}}, spec: ` + podSpec + "}\n"
	awaitDryRun(t, bare, "TOKEN", true)
	awaitDryRun(t, bare, "64Mi", true)
	applyEventually(t, bare+workload("Deployment", "")+workload("StatefulSet", `serviceName: web,
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],`))
	// The local cluster runs no controller for StatefulSets, so this is its revision and its second Pod.
	owner := fmt.Sprintf("ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: statefulset, uid: %s, controller: true}]",
		mustKubectl(t, "get", "-n", "edits", "statefulset/statefulset", "-o", "jsonpath={.metadata.uid}"))
	podTemplate := mustKubectl(t, "get", "-n", "edits", "statefulset/statefulset", "-o", "jsonpath={.spec.template}")
	mustKubectl(t, "create", "-n", "edits", "-f", writeFile(t, "made.yaml", `---
{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: statefulset-1a, `+owner+`}, revision: 1, data: {spec: {template: `+podTemplate+`}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: statefulset-1, labels: {app: web, of: statefulset, controller-revision-hash: statefulset-1a}, `+owner+`},
  spec: {hostname: statefulset-1, subdomain: web, volumes: [{name: data, persistentVolumeClaim: {claimName: data-statefulset-1}}], `+podSpec[1:]+"}"))
	eventually(t, func() error {
		if pods := strings.Fields(mustKubectl(t, "get", "pods", "-n", "edits", "-o", "name")); len(pods) < 3 {
			return fmt.Errorf("only %q", pods)
		}
		return nil
	})
	mustKubectl(t, "label", "pods", "-n", "edits", "--all", "later=yes")

	same := strings.NewReplacer("[web]", "[web, api]", "many", "most", "/theirs", "/other").Replace(first)
	dropping := `match: {}, template: {spec: {containers: [{name: "*", workingDir: /theirs}]}}`
	drops := []string{"drop /spec/terminationGracePeriodSeconds\n", "drop /spec/containers/0/env/0 (TOKEN)\n", " (gpu)\n", `set /spec/containers/0/image: "app:1"`,
		"cure: kubectl rollout restart deployment/deployment", "cure: kubectl rollout restart statefulset/statefulset", "cure: delete this Pod",
		"3 of 3 objects", "!resources", "!limit-ranger", "!volume", "!later", "!hostname", "!(own)", "!cannot tell"}
	t.Run("a preview", func(t *testing.T) {
		driftSays(t, "-n edits -t "+writeFile(t, "t.yaml", editedTemplate("edits", same)), 0, "0 of 3 objects", "3 more would come out the same")
		driftSays(t, "-n edits -t "+writeFile(t, "t.yaml", editedTemplate("edits", dropping)), 1, drops...)
	})
	t.Run("a wider selector, another parameter set and a value that the author has set ask for nothing", func(t *testing.T) {
		save(same)
		driftSays(t, "-n edits", 0, "3 more would come out the same", "!cure")
	})
	t.Run("without a dry run it blames nobody and restarts nothing", func(t *testing.T) {
		driftSays(t, "-n edits --as edits-reader", 1, "unexplained /spec/containers/0/resources/limits/memory", "failed (Forbidden)", "cure: none, unless", "!drop /", "!cure: kubectl")
	})
	t.Run("a template that no longer applies", func(t *testing.T) {
		save(first)
		mustKubectl(t, "label", "pod/bare", "-n", "edits", "--overwrite", "app=other")
		driftSays(t, "-n edits", 1, "  Pod bare\n    no longer gets t@", "(TOKEN)", "1 of 3 objects")
	})
	t.Run("dropped fields are named, and a fix does not hide them", func(t *testing.T) {
		save(dropping)
		driftSays(t, "-n edits", 1, drops...)
		driftSays(t, "-n edits --fix", 1, "0 of 3 objects patched, 3 left")
	})
}
