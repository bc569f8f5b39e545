package commands

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	reports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
)

// installReportCRDs takes the real CRDs from the module whose types the command uses.
func installReportCRDs(t *testing.T) {
	t.Helper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openreports/reports-api").Output()
	check(t, err)
	crds := filepath.Join(strings.TrimSpace(string(module)), "config", "crd")
	mustKubectl(t, "apply", "-f", crds)
	mustKubectl(t, "wait", "--for=condition=Established", "-f", crds)
}

// publishReports runs drift, and applies its output with strict validation.
func publishReports(t *testing.T, status int, args ...string) {
	t.Helper()
	result := undercoatLive(t, "", append([]string{"drift", "-o", "policyreport"}, args...)...)
	check(t, result.gives(status))
	if strings.Contains(result.stdout, "s3cret") {
		t.Errorf("an env value is shown:\n%s", result.stdout)
	}
	_, err := cluster.Apply(t.Context(), result.stdout, "--validate=strict")
	check(t, err)
}

// wantResults compares the results that are stored for this test's objects, as a dashboard would list them.
func wantResults(t *testing.T, want ...string) {
	t.Helper()
	var list reports.ReportList
	check(t, json.Unmarshal([]byte(mustKubectl(t, "get", "reports,clusterreports", "-A", "-o", "json")), &list))
	var got []string
	for _, report := range list.Items {
		if report.Scope == nil || !strings.HasPrefix(report.Scope.Name, "reported") {
			continue
		}
		for _, result := range report.Results {
			got = append(got, fmt.Sprintf("%s %s/%s: %s %s %s %s", report.Kind, report.Scope.Kind, report.Scope.Name, result.Category, result.Policy, result.Rule, result.Result))
		}
		if s := report.Summary; s.Pass+s.Fail+s.Warn+s.Error != len(report.Results) {
			t.Errorf("%s has %d results, and the summary %+v", report.Name, len(report.Results), s)
		}
		isOfScan := report.Name == "undercoat-drift" || report.Name == "undercoat-audit"
		if !isOfScan && (len(report.OwnerReferences) != 1 || report.OwnerReferences[0].UID != report.Scope.UID) {
			t.Errorf("%s would outlive its scope: %+v", report.Name, report.OwnerReferences)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func TestPolicyReports(t *testing.T) {
	needCluster(t)
	installReportCRDs(t)
	platformKinds(t)
	const selects = "match: {objectSelector: {matchLabels: {reported: 'yes'}}}"
	object := func(apiVersion, kind, name, rest string) string {
		return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: reported, labels: {reported: 'yes'}}, %s}\n", apiVersion, kind, name, rest)
	}
	template := func(name, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: %s}, spec: {%s, %s}}\n", name, selects, spec)
	}
	const podSpec, withEnv = "spec: {containers: [{name: app, image: 'app:1'}]}", "spec: {containers: [{name: '*', env: [{name: TOKEN, value: s3cret}]}]}"
	applyEventually(t, "{apiVersion: v1, kind: Namespace, metadata: {name: reported}}\n"+
		object("v1", "Pod", "reported-pod", podSpec)+
		object("agents.x-k8s.io/v1", "Sandbox", "reported-box", "spec: {podTemplate: {"+podSpec+"}}")+
		object("scheduling.k8s.io/v1", "PriorityClass", "reported-class", "value: 1"))
	applyEventually(t, template("reported-boxes", "target: {group: agents.x-k8s.io, kind: Sandbox}, template: {spec: {podTemplate: {"+withEnv+"}}}")+
		template("reported-classes", "target: {group: scheduling.k8s.io, kind: PriorityClass}, template: {description: given}")+
		template("reported-audit", "mode: Audit, template: {"+withEnv+"}"))
	t.Cleanup(func() {
		mustKubectl(t, "delete", "--wait=false", "--ignore-not-found", "namespace/reported", "priorityclass/reported-class",
			"clusterbasetemplate/reported-boxes", "clusterbasetemplate/reported-classes", "clusterbasetemplate/reported-audit")
	})
	const (
		box   = "Report Sandbox/reported-box: drift reported-boxes missed fail"
		class = "ClusterReport PriorityClass/reported-class: drift reported-classes missed fail"
		audit = "Report Pod/reported-pod: audit reported-audit would-change warn"

		auditScan = "Report Namespace/reported: audit undercoat scan pass"
	)

	// The namespace controller waits five seconds before it deletes this Pod, and no report can be created beside it.
	check(t, cluster.CreateNamespace(t.Context(), "reported-leaving", nil))
	applyEventually(t, strings.Replace(object("v1", "Pod", "reported-leaving", podSpec), "namespace: reported", "namespace: reported-leaving", 1))
	mustKubectl(t, "delete", "--wait=false", "namespace/reported-leaving")
	if leaving := undercoatLive(t, "", "drift", "-A", "--audit", "-o", "policyreport").stdout; !strings.Contains(leaving, "reported-pod") || strings.Contains(leaving, "reported-leaving") {
		t.Errorf("want a report on reported-pod, and none in reported-leaving:\n%s", leaving)
	}

	publishReports(t, 1, "-A")
	publishReports(t, 1, "-n", "reported", "--audit")
	wantResults(t, box, class, audit, auditScan)

	// A scan that cannot list the sandboxes must not take their findings for fixed.
	mustKubectl(t, "create", "role", "reader", "-n", "reported", "--verb=list", "--resource=basetemplates,pods,reports")
	mustKubectl(t, "create", "rolebinding", "reader", "-n", "reported", "--role=reader", "--user=reader")
	eventually(t, func() error {
		return undercoatLive(t, "", "drift", "-n", "reported", "--as=reader").gives(1, "lacks objects of kind Sandbox")
	})
	publishReports(t, 1, "-n", "reported", "--as=reader")
	wantResults(t, box, class, audit, auditScan, "Report Namespace/reported: drift undercoat scan error")

	// A finding that is gone leaves the dashboard. Those of the audit, and those outside the namespace, stay.
	mustKubectl(t, "delete", "clusterbasetemplate/reported-boxes")
	publishReports(t, 0, "-n", "reported")
	wantResults(t, class, audit, auditScan, "Report Namespace/reported: drift undercoat scan pass")

	// This reader sees every object, and not the install's options.
	mustKubectl(t, "create", "role", "sandbox-reader", "-n", "reported", "--verb=list",
		"--resource=sandboxes,sandboxtemplates,batchsandboxes,pools")
	mustKubectl(t, "create", "rolebinding", "sandbox-reader", "-n", "reported", "--role=sandbox-reader", "--user=reader")
	eventually(t, func() error { return undercoatLive(t, "", "drift", "-n", "reported", "--as=reader").gives(0) })
	publishReports(t, 0, "-n", "reported", "--as=reader")
	wantResults(t, class, audit, auditScan, "Report Namespace/reported: drift undercoat scan warn")

	// A scan of one namespace sees only some of a cluster-scoped owner's objects, so its report stays in the namespace.
	uid := mustKubectl(t, "get", "priorityclass/reported-class", "-o", "jsonpath={.metadata.uid}")
	mustKubectl(t, "patch", "-n", "reported", "pod/reported-pod", "-p",
		`{"metadata": {"ownerReferences": [{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "name": "reported-class", "uid": "`+uid+`", "controller": true}]}}`)
	publishReports(t, 1, "-n", "reported", "--audit")
	wantResults(t, class, "Report PriorityClass/reported-class: audit reported-audit would-change warn", auditScan,
		"Report Namespace/reported: drift undercoat scan warn")

	check(t, undercoat(t, "", "drift", "-o", "policyreport", "--fix", "--dry-run").gives(2, "--dry-run"))
	check(t, undercoat(t, "", "doctor", "-o", "policyreport").gives(2, "write text or json"))
}
