package commands

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const explainedTemplate = `apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: explained}
spec:
  goTemplate: true
  template:
    metadata: {labels: {app: "{{ .object.metadata.name }}", tier: web}}
    spec:
      terminationGracePeriodSeconds: 90
      containers:
      - name: "*"
        env: [{name: REGION, value: eu}]
        resources: {limits: {memory: 64Mi}}
      - {name: proxy, image: "proxy:1"}
      nodeSelector: {pool: base}
  overrides:
  - patch:
    - {path: /spec/nodeSelector/pool, value: shared}
    - {op: remove, path: "/spec/containers/*/args/[=--debug]"}
`

const explainedPod = `apiVersion: v1
kind: Pod
metadata:
  name: shop
  labels: {tier: web}
  annotations: {undercoat.dev/template: explained, note: "two\nlines # \e[31m", "on": "8080"}
spec:
  nodeSelector: {pool: mine}
  containers:
  - name: app
    image: nginx:1.27
    args: [--debug, --port=80]
    env: [{name: MODE, value: fast}]
    resources: {requests: {memory: 1Gi}}
`

type explanation struct {
	Object any
	Fields []struct{ Path, Origin string }
}

func explanationOf(t *testing.T, r run) (e explanation) {
	t.Helper()
	check(t, r.gives(0))
	check(t, json.Unmarshal([]byte(r.stdout), &e))
	return e
}

func (e explanation) wantOrigins(t *testing.T, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, field := range e.Fields {
		got[field.Path] = field.Origin
	}
	for path, origin := range want {
		if got[path] != origin {
			t.Errorf("%s comes from %q, want %q", path, got[path], origin)
		}
	}
}

// explainedOrigins hold for the file and for the stored Pod alike.
var explainedOrigins = map[string]string{
	"/metadata/labels/app":                         "template",
	"/metadata/labels/tier":                        "object",
	"/metadata/annotations/undercoat.dev~1applied": "undercoat",
	"/spec/terminationGracePeriodSeconds":          "template",
	"/spec/dnsPolicy":                              "default",
	"/spec/nodeSelector/pool":                      "override",
	"/spec/containers/0/name":                      "object",
	"/spec/containers/0/args/0":                    "object",
	"/spec/containers/0/env/0/value":               "template",
	"/spec/containers/0/env/1/value":               "object",
	"/spec/containers/1/name":                      "template",
	"/spec/containers/1/imagePullPolicy":           "default",
	"/spec/containers/1/resources/limits/memory":   "template",
	"/spec/containers/1/resources/requests/memory": "default",
}

func TestExplainNamesTheOriginOfEachField(t *testing.T) {
	path := writeFile(t, "web.yaml", explainedTemplate)
	text := undercoat(t, explainedPod, "explain", "-t", path, "-")
	t.Log(text.stdout)
	check(t, text.gives(0,
		"# template explained ("+path+":9), replaces the server default 30\n",
		"# override of explained ("+path+":18), replaces mine\n",
		"/spec/containers/0/args/0: was --debug",
		"# Left out:\n#   spec.containers[app].resources.limits.memory of template explained: "))
	if strings.Contains(text.stdout, "\x1b") {
		t.Error("a pipe got an escape code")
	}
	e := explanationOf(t, undercoat(t, explainedPod, "explain", "-t", path, "-o", "json", "-"))
	e.wantOrigins(t, explainedOrigins)
	var printed any
	check(t, yaml.Unmarshal([]byte(text.stdout), &printed))
	if !reflect.DeepEqual(printed, e.Object) {
		t.Errorf("the YAML reads as %v, want %v", printed, e.Object)
	}
}

func TestExplainSaysWhyATemplateDidNotMatch(t *testing.T) {
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {tier: web}}, spec: {containers: [{name: a, image: a}]}}`
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}`
	for _, test := range []struct{ name, spec, object, namespace, want string }{
		{"a label differs", "match: {objectSelector: {matchLabels: {tier: db}}}", pod, "shop", "policy: objectSelector wants tier=db, and the object has tier=web"},
		{"a workload's Pods lack a label", "match: {objectSelector: {matchLabels: {tier: db}}}", job, "shop", "the object has no label tier"},
		{"the namespace lacks a label", "match: {namespaceSelector: {matchLabels: {env: prod}}}", pod, "shop", "the namespace shop has no label env"},
		{"a condition is false", `match: {conditions: [{name: a, expression: "true"}, {name: b, expression: "1 > 2"}]}`, pod, "shop", `condition "b" is false: 1 > 2`},
		{"the namespace is excluded", "match: {}", pod, "kube-system", "match never applies in the namespace kube-system"},
		{"it is not Ready", "match: {}, extends: [missing]", pod, "shop", "policy: it is not Ready"},
		{"no parameter set is left", "match: {}, goTemplate: true, generators: [{list: {elements: [{a: b}]}, selector: {matchLabels: {a: c}}}]", pod, "shop", "no parameter set"},
		{"one that matches is listed as in force", "match: {}", pod, "shop", "lowest first: policy."},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := writeFile(t, "policy.yaml", "apiVersion: undercoat.dev/v1alpha1\nkind: ClusterBaseTemplate\nmetadata: {name: policy}\n"+
				"spec: {template: {spec: {hostname: a}}, "+test.spec+"}")
			check(t, undercoat(t, test.object, "explain", "-t", path, "-n", test.namespace, "-").gives(0, test.want))
		})
	}
}

func TestExplainRefusesBadInput(t *testing.T) {
	check(t, undercoat(t, explainedPod, "explain", "-").gives(1, `"explained"`))
	check(t, undercoat(t, "", "explain", "pod/shop").gives(1, "add --live"))
	check(t, undercoat(t, "", "explain", "-o", "xml", "-").gives(2, "json, yaml"))
	check(t, undercoat(t, "", "explain", "--live", "pod/shop", "-").gives(2, "not both"))
}

func TestExplainLive(t *testing.T) {
	needCluster(t)
	const namespace = "explained"
	ctx := t.Context()
	api, err := client.New(cluster.Config(), client.Options{})
	check(t, err)
	var template, pod unstructured.Unstructured
	check(t, yaml.Unmarshal([]byte(explainedTemplate), &template))
	check(t, yaml.Unmarshal([]byte(explainedPod), &pod))
	pod.SetNamespace(namespace)
	check(t, api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	check(t, client.IgnoreAlreadyExists(api.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: namespace}})))
	check(t, api.Create(ctx, &template))
	eventually(t, func() error { return api.Create(ctx, &pod) })
	defer func() { check(t, api.Delete(ctx, &pod)) }()
	explain := func(args ...string) run {
		return undercoatLive(t, explainedPod, append([]string{"explain", "--live", "-n", namespace}, args...)...)
	}

	explanationOf(t, explain("-o", "json", "-")).wantOrigins(t, explainedOrigins)
	stored := explanationOf(t, explain("-o", "json", "po/shop"))
	stored.wantOrigins(t, explainedOrigins)
	stored.wantOrigins(t, map[string]string{"/spec/tolerations/0/key": "server", "/metadata/uid": "server"})
	fresh := explain("pod/shop")
	t.Log(fresh.stdout)
	check(t, fresh.gives(0, "replaces the server default 30", "not known: "))
	check(t, explain("--changed", "pod/shop").gives(0, "spec.nodeSelector.pool: base from template explained lost to override of explained, which has shared"))
	if strings.Contains(fresh.stdout, "older revision") || strings.Contains(fresh.stdout, "Would change") {
		t.Error("a fresh Pod is called out of date")
	}
	check(t, explain("pod/absent").gives(1, "not found"))
	check(t, explain("pdo/shop").gives(1, `no kind "pdo"`))

	edit := []byte(`{"spec":{"template":{"spec":{"terminationGracePeriodSeconds":45,"hostname":"new"}}}}`)
	check(t, api.Patch(ctx, &template, client.RawPatch("application/merge-patch+json", edit)))
	check(t, explain("pod/shop").gives(0, "older revision", "/spec/hostname: template explained"))
	explanationOf(t, explain("-o", "json", "pod/shop")).wantOrigins(t, map[string]string{"/spec/terminationGracePeriodSeconds": "unknown"})

	check(t, api.Delete(ctx, &template))
	check(t, explain("pod/shop").gives(0, "no longer exists", "would be refused today"))
}
