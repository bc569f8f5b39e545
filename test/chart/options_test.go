package chart

import (
	"fmt"
	"strings"
	"testing"
)

// options switch on each part of the chart. The render must hold every text in want and none in unwanted.
var options = []struct {
	name, values   string
	want, unwanted []string
}{
	{
		name: "the defaults",
		want: []string{
			"replicas: 2", "kind: PodDisruptionBudget", "topologyKey: kubernetes.io/hostname", "--listen=:10250",
			"--drain=5s", "terminationGracePeriodSeconds: 30", `value: "214748364"`, "--ca-secret=undercoat-ca",
		},
		unwanted: []string{"hostNetwork", "NetworkPolicy", "cert-manager.io", "monitoring.coreos.com"},
	},
	{
		name: "engine, webhook and scheduling options",
		values: `
fullnameOverride: primer
templates: {x: {}, z: {lists: Replace}}
clusterLabels: {a: b, c: d, e: f}
annotationKeys: [{key: example.com/a}, {key: example.com/b, names: "web-*"}]
sandboxKinds: [{group: example.com, kind: Box, path: spec.pod}]
webhook: {configurationName: zz-last, timeoutSeconds: 20}
certificates: {caLifetime: 8760h, lifetime: 720h}
drainSeconds: 40
priorityClassName: system-cluster-critical
podDisruptionBudget: {maxUnavailable: 50%}
resources: {limits: {memory: 1.25Gi}}
topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {a: b}}}]
tolerations: [{operator: Exists}]
imagePullSecrets: [{name: registry}]
image: {digest: "sha256:` + strings.Repeat("0", 64) + `"}`,
		want: []string{
			`"--annotation=example.com/a"`, "--annotation=example.com/b=web-*", "--sandbox-kind=Box.example.com=spec.pod",
			"--webhook-configuration=zz-last", `name: "zz-last"`, `resourceNames: ["zz-last"]`, "--lease=primer", "--timeout=20s",
			"--ca-lifetime=8760h", "--cert-lifetime=720h", "terminationGracePeriodSeconds: 75", "system-cluster-critical",
			`value: "1073741824"`, "@sha256:000", "https://primer.undercoat-system.svc:443",
		},
	},
	{
		name:     "the node's network, no memory limit and no budget",
		values:   "{hostNetwork: true, resources: {limits: null}, podDisruptionBudget: {enabled: false}}",
		want:     []string{"hostNetwork: true", "--listen=:10270", "containerPort: 10270", "maxSurge: 0"},
		unwanted: []string{"GOMEMLIMIT", "PodDisruptionBudget"},
	},
	{
		name:     "an autoscaler",
		values:   "autoscaling: {enabled: true}",
		want:     []string{"kind: HorizontalPodAutoscaler"},
		unwanted: []string{" replicas: 2"},
	},
	{
		name:     "a Secret of the user's own",
		values:   "certificates: {existingSecret: mine}",
		want:     []string{"--cert-secret=mine"},
		unwanted: []string{"--ca-secret", "kind: Secret"},
	},
	{
		name:     "cert-manager",
		values:   "certificates: {lifetime: 720h, certManager: {enabled: true}}",
		want:     []string{"--cert-secret=undercoat-tls", "selfSigned", "duration: 720h", "[undercoat.undercoat-system.svc]"},
		unwanted: []string{"--ca-secret", "--cert-lifetime"},
	},
	{
		name:     "cert-manager with the user's issuer",
		values:   "certificates: {certManager: {enabled: true, issuerRef: {kind: ClusterIssuer, name: internal}}}",
		want:     []string{"name: internal"},
		unwanted: []string{"kind: Issuer", "undercoat-root"},
	},
	{
		name: "monitoring and a network policy",
		values: `
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true}
grafanaDashboard: {enabled: true}
networkPolicy:
  enabled: true
  webhookFrom: [{ipBlock: {cidr: 10.0.0.0/28}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {team: monitoring}}}]
  egress: [{ports: [{port: 6443}]}]`,
		want: []string{
			"release: prometheus", `up{job="undercoat",namespace="undercoat-system"}`, "{{ $value }}",
			"grafana_dashboard", "undercoat_template_uses_total", "[Ingress, Egress]", "10.0.0.0/28", "team: monitoring",
		},
	},
}

// standInCRD makes a kind of another project known to the server, with any content.
const standInCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.%[3]s, labels: {stand-in: "true"}}
spec:
  group: %[3]s
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

func (r release) testOptions(t *testing.T) {
	var crds strings.Builder
	for kind, group := range map[string]string{
		"Issuer": "cert-manager.io", "Certificate": "cert-manager.io",
		"ServiceMonitor": "monitoring.coreos.com", "PrometheusRule": "monitoring.coreos.com",
	} {
		fmt.Fprintf(&crds, standInCRD, kind, strings.ToLower(kind)+"s", group)
	}
	_, err := r.Apply(t.Context(), crds.String())
	must(t, err)
	r.kubectl(t, "wait", "crd", "--selector=stand-in", "--for=condition=Established")
	// A dry run stores no ServiceAccount for the test Pod.
	r.kubectl(t, "create", "serviceaccount", "primer", inNamespace)

	for _, option := range options {
		t.Run(option.name, func(t *testing.T) {
			objects := render(t, option.values, "--set=crds.install=false")
			for _, text := range option.want {
				if !strings.Contains(objects, text) {
					t.Errorf("%q is missing", text)
				}
			}
			for _, text := range option.unwanted {
				if strings.Contains(objects, text) {
					t.Errorf("%q should not be there", text)
				}
			}
			_, err := r.Apply(t.Context(), objects, "--dry-run=server", "--server-side", "--force-conflicts", "--field-manager=helm", "--validate=strict")
			must(t, err)
		})
	}
}

func TestValuesThatCannotWorkTogetherAreRefused(t *testing.T) {
	tests := []struct{ name, values, want string }{
		{"Undercoat's Pods name a template", "podAnnotations: {undercoat.dev/template: web}", "remove undercoat.dev/template"},
		{"they name one by a further key", "{annotationKeys: [{key: a.io/t}], podAnnotations: {a.io/t: web}}", "remove a.io/t"},
		{"two sources of certificates", "certificates: {existingSecret: mine, certManager: {enabled: true}}", "not both"},
		{"a lifetime for the user's Secret", "certificates: {existingSecret: mine, lifetime: 1h}", "remove caLifetime and lifetime"},
		{"two listeners on one port", "ports: {metrics: 8081}", "a port each"},
		{"two Service ports alike", "service: {port: 8080}", "service.port"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if output, err := helm(t, test.values, "template", "undercoat"); err == nil || !strings.Contains(output, test.want) {
				t.Errorf("want an error with %q, got %v: %.500s", test.want, err, output)
			}
		})
	}
}
