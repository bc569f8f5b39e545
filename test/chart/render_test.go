// Package chart tests the Helm chart: what it renders, and what it does on a real API server.
package chart

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const chartDir = "../../charts/undercoat"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// helm runs an offline helm command on values in YAML.
func helm(t *testing.T, values string, args ...string) (string, error) {
	t.Helper()
	program, err := localcluster.FindHelm(t.Context())
	must(t, err)
	home := t.TempDir()
	valuesFile := filepath.Join(home, "values.yaml")
	must(t, os.WriteFile(valuesFile, []byte(values), 0o600))
	cmd := exec.CommandContext(t.Context(), program, append(args, chartDir, "--values", valuesFile, "--kube-version=1.30.0")...)
	cmd.Env = []string{"HOME=" + home}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func render(t *testing.T, values string, args ...string) string {
	t.Helper()
	output, err := helm(t, values, append([]string{"template", "undercoat", "--namespace=undercoat-system"}, args...)...)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return output
}

func renderOne[T any](t *testing.T, file, values string) (object T) {
	t.Helper()
	must(t, yaml.UnmarshalStrict([]byte(render(t, values, "--show-only=templates/"+file)), &object))
	return object
}

func TestChartPassesHelmLint(t *testing.T) {
	if output, err := helm(t, "", "lint", "--strict"); err != nil {
		t.Fatal(output)
	}
}

func TestTwoRendersAreTheSame(t *testing.T) {
	for _, option := range options {
		if diff := cmp.Diff(render(t, option.values), render(t, option.values)); diff != "" {
			t.Errorf("%s: %s", option.name, diff)
		}
	}
}

func TestValuesReachTheDeployment(t *testing.T) {
	pod := renderOne[appsv1.Deployment](t, "deployment.yaml", `
clusterName: "prod: eu"
clusterLabels: {env: prod, example.com/tier: "1"}
extraArgs: [--annotation=example.com/template]
podLabels: {team: platform, app.kubernetes.io/name: other}
nodeSelector: {pool: system}
`).Spec.Template
	for _, want := range []string{
		"--cluster-name=prod: eu", "--cluster-label=env=prod", "--cluster-label=example.com/tier=1", "--annotation=example.com/template",
	} {
		if args := pod.Spec.Containers[0].Args; !slices.Contains(args, want) {
			t.Errorf("%q is not among %q", want, args)
		}
	}
	if pod.Labels["team"] != "platform" || pod.Labels["app.kubernetes.io/name"] != "undercoat" {
		t.Errorf("podLabels should add labels and leave the selector's alone, got %v", pod.Labels)
	}
	if pod.Spec.NodeSelector["pool"] != "system" {
		t.Errorf("nodeSelector is %v", pod.Spec.NodeSelector)
	}
}

func TestProbesTakeTheirTimingsFromTheValues(t *testing.T) {
	probes := func(values string) []*corev1.Probe {
		container := renderOne[appsv1.Deployment](t, "deployment.yaml", values).Spec.Template.Spec.Containers[0]
		return []*corev1.Probe{container.StartupProbe, container.ReadinessProbe, container.LivenessProbe}
	}
	want := probes("")
	for i, path := range []string{"/healthz", "/readyz", "/healthz"} {
		if want[i] == nil || want[i].HTTPGet.Path != path {
			t.Fatalf("probe %d is %v, want one that asks %s", i, want[i], path)
		}
	}
	if seconds := want[0].PeriodSeconds * want[0].FailureThreshold; seconds != 300 {
		t.Errorf("a replica has %d seconds to start, want 300", seconds)
	}
	// A null removes the value, as helm upgrade --reuse-values does for a release that never had it.
	if diff := cmp.Diff(want, probes("{startupProbe: null, readinessProbe: null, livenessProbe: null}")); diff != "" {
		t.Errorf("-values.yaml +without the values:\n%s", diff)
	}
	want[0].FailureThreshold, want[1].TimeoutSeconds, want[2].InitialDelaySeconds = 600, 9, 30
	changed := probes("{startupProbe: {failureThreshold: 600}, readinessProbe: {timeoutSeconds: 9}, livenessProbe: {initialDelaySeconds: 30}}")
	if diff := cmp.Diff(want, changed); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestReadOwnersDecidesBothTheRightAndTheFlag(t *testing.T) {
	// A null removes the value, as helm upgrade --reuse-values does for a release that never had it.
	for values, reads := range map[string]bool{"": true, "readOwners: null": true, "readOwners: false": false} {
		objects := render(t, values)
		hasRight, isOff := strings.Contains(objects, "replicasets"), strings.Contains(objects, "--read-owners=false")
		if hasRight != reads || isOff == reads {
			t.Errorf("with %q, the right is granted: %t, and reading is off: %t", values, hasRight, isOff)
		}
	}
}

func TestReadConfigMapsGivesTheFlagAndARightToEachByName(t *testing.T) {
	if rendered := render(t, "{}"); strings.Contains(rendered, "read-configmap") || strings.Contains(rendered, "undercoat-configmaps") {
		t.Error("an empty list gives a flag or a Role")
	}
	const values = "readConfigMaps: [{namespace: platform, name: proxy}, platform/ca.v2, platform/proxy]"
	must(t, mentions(render(t, values), "--read-configmap=platform/ca.v2,platform/proxy", `undercoat.dev/read-configmaps: "platform/ca.v2,platform/proxy"`))
	must(t, mentions(render(t, values, "--show-only=templates/rbac-configmaps.yaml"),
		"kind: Role\n", `namespace: "platform"`, `resourceNames: ["ca.v2","proxy"]`, "verbs: [get, list, watch]"))
	for _, bad := range []string{"proxy", "platform/*", "{name: proxy}", "{namespace: platform, name: 'a,b/c'}"} {
		if output, err := helm(t, "readConfigMaps: ["+bad+"]", "template", "undercoat"); err == nil || !strings.Contains(output, "readConfigMaps") {
			t.Errorf("%s: got %.200s, want a refusal that names the value", bad, output)
		}
	}
}

func TestWatchTemplatesDecidesTheFlagsTheRightAndTheConfigMap(t *testing.T) {
	for values, watches := range map[string]bool{"watchTemplates: null": true, "watchTemplates: false": false} {
		objects := render(t, values)
		for _, part := range []string{"--templates-configmap=", "--image=", "[undercoat-templates-last-good]", "name: undercoat-templates-last-good"} {
			if strings.Contains(objects, part) != watches {
				t.Errorf("with %q, the chart has %s: %t", values, part, !watches)
			}
		}
	}
}

func TestTemplatesValueBecomesOneFileEach(t *testing.T) {
	files := renderOne[corev1.ConfigMap](t, "configmap.yaml", `
templates:
  dropped: null
  web:
    template:
      metadata: {annotations: {vault: "{{ .Data }}", flag: "true"}}
      spec: {securityContext: {runAsUser: 1000660000}}
`).Data
	want := map[string]string{"web.yaml": `apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: web
spec:
  template:
    metadata:
      annotations:
        flag: "true"
        vault: '{{ .Data }}'
    spec:
      securityContext:
        runAsUser: 1000660000
`}
	if diff := cmp.Diff(want, files); diff != "" {
		t.Error(diff)
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	tests := []struct{ name, values, want string }{
		{"a misspelt key", "clustername: prod", "clustername"},
		{"templates as a list", "templates: [web]", "templates"},
		{"a template that is no map", "templates: {web: text}", "web"},
		{"a template name that Kubernetes would refuse", "templates: {My/Web: {}}", "My/Web"},
		{"a label that is no string", "clusterLabels: {tier: 1}", "tier"},
		{"a timeout that Kubernetes would refuse", "webhook: {timeoutSeconds: 31}", "timeoutSeconds"},
		{"a budget that would block every drain", "podDisruptionBudget: {maxUnavailable: 0}", "maxUnavailable"},
		{"a sandbox kind without a path", "sandboxKinds: [{group: example.com, kind: Box}]", "path"},
		{"a misspelt field of a probe", "startupProbe: {period: 5}", "period"},
		{"a probe that may never fail", "livenessProbe: {failureThreshold: 0}", "failureThreshold"},
		{"a port out of range", "service: {port: 70000}", "port"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			output, err := helm(t, test.values, "template", "undercoat")
			if err == nil || !strings.Contains(output, "schema") || !strings.Contains(output, test.want) {
				t.Errorf("want a schema error about %q, got %v: %.500s", test.want, err, output)
			}
		})
	}
}
