package kube_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// shapeAt follows a dotted path, in which * is a list's item.
func shapeAt(t *testing.T, kind, path string) kube.Shape {
	t.Helper()
	shape := kubetest.Shape(t, kind)
	for key := range strings.SplitSeq(path, ".") {
		if key == kube.Star {
			shape = shape.Item()
		} else {
			shape = shape.Field(key)
		}
	}
	return shape
}

func TestList(t *testing.T) {
	byName := []kube.Key{{Field: "name"}}
	for _, c := range []struct {
		name, kind, path string
		want             kube.ListRule
	}{
		{"a row comes before the schema", "Pod", "spec.volumes", kube.ListRule{Join: kube.ByKey, Keys: byName}},
		{"a row holds inside a workload", "Job.batch", "spec.template.spec.containers", kube.ListRule{Join: kube.ByField, Keys: byName, Containers: true}},
		{"in a Pod, a list without a row is whole", "Pod", "spec.containers.*.resizePolicy", kube.ListRule{}},
		{"elsewhere the schema gives the keys", "Service", "spec.ports", kube.ListRule{Join: kube.ByField, Keys: []kube.Key{{Field: "port"}, {Field: "protocol", Default: "TCP"}}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := shapeAt(t, c.kind, c.path).List(); !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestSame(t *testing.T) {
	for _, c := range []struct {
		name, path, a, b string
		want             bool
	}{
		{"a quantity is compared by amount", "spec.overhead.cpu", `1000m`, `1`, true},
		{"other amounts differ", "spec.overhead.cpu", `100m`, `1`, false},
		{"a dropped false is an absent value", "spec.hostPID", `false`, `null`, true},
		{"a stored false is not", "spec.hostUsers", `false`, `null`, false},
		{"what is not written equals its default", "spec.containers.*.livenessProbe", `{periodSeconds: 10}`, `{}`, true},
		{"another value does not", "spec.containers.*.livenessProbe", `{}`, `{periodSeconds: 5}`, false},
		{"a list's order counts", "spec.containers.*.args", `[a, b]`, `[b, a]`, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := shapeAt(t, "Pod", c.path).Same(kubetest.Tree(t, c.a), kubetest.Tree(t, c.b)); got != c.want {
				t.Errorf("got %t, want %t", got, c.want)
			}
		})
	}
}

func TestThePullPolicyFollowsTheImage(t *testing.T) {
	policy := shapeAt(t, "Pod", "spec.containers.*.imagePullPolicy")
	for image, want := range map[string]string{
		"app": "Always", "app:latest": "Always", "registry:5000/app": "Always",
		"app:1": "IfNotPresent", "app@sha256:abc": "IfNotPresent", "App": "IfNotPresent",
	} {
		if got := policy.DefaultIn(jsontree.NewObject().With("image", jsontree.NewString(image))).Text(); got != want {
			t.Errorf("%s gets %s, want %s", image, got, want)
		}
	}
}

func TestWithDefaults(t *testing.T) {
	for _, c := range []struct{ name, kind, object, want string }{
		{"an absent field gets its default", "Secret", `{}`, `{type: Opaque}`},
		{"a written field stays", "Secret", `{type: own}`, `{type: own}`},
		{"a default may depend on another field", "Service", `{spec: {type: NodePort, ports: [{port: 80}]}}`,
			`{spec: {type: NodePort, ports: [{port: 80, protocol: TCP, targetPort: 80}], sessionAffinity: None, externalTrafficPolicy: Cluster, internalTrafficPolicy: Cluster}}`},
		{"a LimitRange's maximum is copied", "LimitRange", `{spec: {limits: [{type: Container, max: {cpu: 1}}]}}`,
			`{spec: {limits: [{type: Container, max: {cpu: 1}, default: {cpu: 1}, defaultRequest: {cpu: 1}}]}}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			kubetest.WantTree(t, kube.WithDefaults(kubetest.Tree(t, c.object), kubetest.Shape(t, c.kind)), kubetest.Tree(t, c.want))
		})
	}
}

func TestCheckGivesEachProblemsCause(t *testing.T) {
	for _, c := range []struct {
		name, pod, path string
		want            schema.Cause
	}{
		{"a label's value is invalid text", `{metadata: {labels: {a: "-b"}}}`, "metadata.labels.a", schema.InvalidText},
		{"an annotation's key is invalid text", `{metadata: {annotations: {"a b": c}}}`, "metadata.annotations.a b", schema.InvalidText},
		{"a number for a string needs quotes", `{spec: {hostname: 1}}`, "spec.hostname", schema.NeedsQuotes},
		{"a quoted boolean needs none", `{spec: {hostPID: "true"}}`, "spec.hostPID", schema.NeedsNoQuotes},
		{"a list for a string has no special cause", `{spec: {hostname: [a]}}`, "spec.hostname", 0},
		{"nor has a new ephemeral container", `{spec: {ephemeralContainers: [{name: a, image: b}]}}`, "spec.ephemeralContainers.0", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := kubetest.Shape(t, "Pod").Check(kubetest.Tree(t, c.pod), nil)
			if len(got) != 1 || strings.Join(got[0].Path, ".") != c.path || got[0].Cause != c.want {
				t.Errorf("got %+v, want one problem at %s with cause %d", got, c.path, c.want)
			}
		})
	}
}

func TestPeakRequest(t *testing.T) {
	const one, three = `resources: {requests: {cpu: 1}}`, `resources: {limits: {cpu: 3}}`
	for _, c := range []struct {
		name, spec, want string
		atPeak           []int
	}{
		{"containers add up, and a limit stands in for a request", `{containers: [{` + one + `}, {}, {` + three + `}]}`, "4", []int{0, 2}},
		{"an init container runs alone", `{initContainers: [{` + three + `}], containers: [{` + one + `}]}`, "3", []int{0}},
		{"a sidecar keeps running", `{initContainers: [{restartPolicy: Always, ` + three + `}], containers: [{` + one + `}]}`, "4", []int{0, 1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, atPeak := kube.PeakRequest(kubetest.Tree(t, c.spec), "cpu", nil); got.String() != c.want || !slices.Equal(atPeak, c.atPeak) {
				t.Errorf("got %s from %v, want %s from %v", &got, atPeak, c.want, c.atPeak)
			}
		})
	}
}
