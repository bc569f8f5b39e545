package expr

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

var (
	podScope     = NewScope(schema.Builtin("", "Pod"))
	untypedScope = NewScope(nil)
)

// pods are a full Pod, a bare one, one with empty values, and one with values that look like numbers.
var pods = mapped([]string{`
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: shop
  labels: {app: web, tier: front, app.kubernetes.io/name: store}
  annotations: {size: 1Gi, wait: 90s, count: "3", list: '["a","web"]', flag: "true", version: 1.4.2, text: "héllo wörld"}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, uid: "1"}]
spec:
  hostNetwork: true
  priority: 10
  serviceAccountName: web
  securityContext: {runAsUser: 1000, runAsNonRoot: true}
  initContainers: [{name: init, image: "localhost:5000/tools/init@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}]
  containers:
  - name: app
    image: ghcr.io/acme/app:1.2
    args: [a, b, c]
    env: [{name: A, value: one}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
    ports: [{containerPort: 80, name: http}, {containerPort: 8443}]
    resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {memory: 2Gi}}
    livenessProbe: {httpGet: {port: http}}
    securityContext: {capabilities: {drop: [ALL]}}
  - {name: proxy, image: nginx, resources: {requests: {memory: 64Mi}}, livenessProbe: {httpGet: {port: 15021}}}
  tolerations: [{key: gpu, operator: Exists}, {operator: Exists}]
  volumes: [{name: host, hostPath: {path: /var/run}}, {name: tmp, emptyDir: {}}]
`, `
apiVersion: v1
kind: Pod
metadata: {name: bare, namespace: shop}
spec:
  containers: [{name: app, image: "team/app:2"}]
`, `
apiVersion: v1
kind: Pod
metadata: {name: empty, namespace: shop, labels: {app: ""}, annotations: {size: "", count: "0", flag: "false"}}
spec:
  hostNetwork: false
  priority: 0
  securityContext: {runAsUser: 0, runAsNonRoot: false}
  containers: [{name: app, image: "docker.io/library/redis:7", args: [], env: [{name: A, value: ""}], resources: {}}]
  tolerations: []
  volumes: []
`, `
apiVersion: v1
kind: Pod
metadata:
  name: odd
  namespace: shop
  labels: {app: "5", tier: back}
  annotations: {size: 1024Mi, wait: 1m30s, count: "3.0", list: web, flag: "TRUE", version: 2.0.0-rc.1, text: a}
spec:
  priority: -5
  containers: [{name: app, image: "Registry/app", resources: {requests: {cpu: "2", memory: 1024Mi}}, ports: [{containerPort: 443}]}]
`}, fromYAML)

var params = fromYAML(`{team: shop, allowed: '["web","bare"]', pattern: "w*", a.b: dotted}`)

func fromYAML(text string) *jsontree.Node {
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return jsontree.MustParse(string(converted))
}

// runCEL evaluates a condition on a Pod that a service account creates.
func runCEL(t *testing.T, expression string, object *jsontree.Node) bool {
	t.Helper()
	set, problems := condition.Compile([]v1alpha1.Condition{{Name: "test", Expression: expression}})
	if len(problems) > 0 {
		t.Errorf("%s does not compile: %v", expression, problems)
		return false
	}
	request := fromYAML(`{operation: CREATE, namespace: shop, kind: {group: "", version: v1, kind: Pod},
userInfo: {username: "system:serviceaccount:ci:deployer", groups: [builders]}}`)
	input := condition.NewInput(object, nil, func() *jsontree.Node { return request })
	verdict, err := set.Evaluate(t.Context(), input, new(uint64), condition.RegisteredCostLimit)
	if err != nil {
		t.Errorf("%s fails on %s: %v", expression, nameOf(object), err)
	}
	return verdict.Holds
}

// runTemplate evaluates a Go template on the same request. Its item is the first container.
func runTemplate(t *testing.T, text string, object *jsontree.Node) string {
	t.Helper()
	if !compute.IsExpression(text) {
		return text
	}
	partial, problems := new(compute.Compiler).CompilePartial(jsontree.NewString("="+text), kube.TextShape(), func([]string) string { return "" })
	if len(problems) > 0 {
		t.Errorf("%s does not compile: %v", text, problems)
		return ""
	}
	others := fromYAML(`{namespace: {name: shop}, user: {name: "system:serviceaccount:ci:deployer", groups: [builders]}}`)
	evaluation := compute.Evaluation{
		Session: &compute.Session{Budget: compute.NewBudget(t.Context(), compute.MaxSteps)},
		Scope:   compute.Scope{Object: object, Params: params, Other: func(root string) (*jsontree.Node, error) { return others.Get(root), nil }},
	}
	printed := evaluation.Value(partial).Text()
	if evaluation.Err != nil {
		t.Errorf("%s fails on %s: %v", text, nameOf(object), evaluation.Err)
	}
	return strings.TrimPrefix(printed, "=")
}

func nameOf(object *jsontree.Node) string { return object.At("metadata", "name").Text() }

// expectHolds runs a condition in each language that can express it.
func expectHolds(t *testing.T, what string, c Condition, object *jsontree.Node, want bool) {
	t.Helper()
	expression, celErr := c.CEL()
	if celErr == nil && runCEL(t, expression, object) != want {
		t.Errorf("%s on %s: want %v from %s", what, nameOf(object), want, expression)
	}
	code, goErr := c.Go()
	text := code.Setup + "{{ if " + code.Pipeline + " }}yes{{ end }}"
	if goErr == nil && (runTemplate(t, text, object) == "yes") != want {
		t.Errorf("%s on %s: want %v from %s", what, nameOf(object), want, text)
	}
	if celErr != nil && goErr != nil {
		t.Errorf("%s has no code: %v; %v", what, celErr, goErr)
	}
}

// expectValue runs a value in each language that can express it. A nil result stands for an error in Kyverno.
func expectValue(t *testing.T, what string, v Value, object, want *jsontree.Node) {
	t.Helper()
	expectHolds(t, what+" is defined", v.Defined(), object, want != nil)
	expectHolds(t, what+" is present", v.Present(), object, !want.IsNull())
	if text, err := v.Template(); err == nil && (want.IsNull() || want.IsScalar()) {
		wanted := ""
		if !want.IsNull() {
			wanted, _ = asText(constant(want)).text()
		}
		if got := runTemplate(t, text, object); got != wanted {
			t.Errorf("%s on %s: got %q, want %q from %s", what, nameOf(object), got, wanted, text)
		}
	}
	if !want.IsNull() {
		isWanted := leaves(v.term, func(leaf *term) *term { return same(leaf, constant(want)) })
		expectHolds(t, what+" is "+want.String(), Condition{v.with(isWanted)}, object, true)
	}
}
