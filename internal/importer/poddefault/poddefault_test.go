package poddefault_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/importer/importertest"
	"github.com/undercoat-dev/undercoat/templates"
)

const selector = "selector: {matchLabels: {ml: 'true'}}"

// podDefault puts each field of the spec on a line of its own, from line 5 on.
func podDefault(name string, fields ...string) string {
	return fmt.Sprintf("apiVersion: kubeflow.org/v1alpha1\nkind: PodDefault\nmetadata: {name: %s, namespace: lab}\nspec:\n  %s", name, strings.Join(fields, "\n  "))
}

func pod(spec string) string {
	return "{metadata: {name: p, namespace: lab, labels: {ml: 'true'}}, spec: {" + spec + "}}"
}

func TestEachFieldReachesItsContainers(t *testing.T) {
	imported := importertest.Import(t, podDefault("all", selector, "desc: Everything", "labels: {a: b}", "annotations: {c: '{{ d }}'}",
		"env: [{name: A, value: a}]", "envFrom: [{secretRef: {name: s}}]", "volumeMounts: [{name: v, mountPath: /v}]", "command: [run]", "args: [-a]",
		"volumes: [{name: v, emptyDir: {}}]", "tolerations: [{key: t, operator: Exists}]", "imagePullSecrets: [{name: r}]",
		"serviceAccountName: ml", "automountServiceAccountToken: false", "initContainers: [{name: last, image: i}]", "sidecars: [{name: side, image: s}]"))
	const shared = "env: [{name: A, value: a}], volumeMounts: [{name: v, mountPath: /v}]"
	imported.Expect(t, pod(`serviceAccountName: own, automountServiceAccountToken: true, initContainers: [{name: first, image: i}],
  containers: [{name: app, args: [-own], envFrom: [{secretRef: {name: own}}]}, {name: istio-proxy}]`),
		`{metadata: {name: p, namespace: lab, labels: {ml: 'true', a: b}, annotations: {c: '{{ d }}'}}, spec: {
  serviceAccountName: ml, automountServiceAccountToken: false, imagePullSecrets: [{name: r}],
  volumes: [{name: v, emptyDir: {}}], tolerations: [{key: t, operator: Exists}],
  initContainers: [{name: first, image: i}, {name: last, image: i}],
  containers: [
    {name: app, command: [run], args: [-own], envFrom: [{secretRef: {name: own}}, {secretRef: {name: s}}], `+shared+`},
    {name: istio-proxy, envFrom: [{secretRef: {name: s}}], `+shared+`},
    {name: side, image: s}]}}`)
}

func TestOtherPodsAreLeftAlone(t *testing.T) {
	imported := importertest.Import(t, podDefault("a", selector, "serviceAccountName: ml"))
	imported.Expect(t, pod(""), pod("serviceAccountName: ml"))
	for _, metadata := range []string{
		"namespace: lab",
		"namespace: shop, labels: {ml: 'true'}",
		"namespace: lab, labels: {ml: 'true'}, annotations: {poddefault.admission.kubeflow.org/exclude: 'true'}",
		"namespace: lab, labels: {ml: 'true'}, annotations: {kubernetes.io/config.mirror: a}",
	} {
		object := "{metadata: {name: p, " + metadata + "}, spec: {}}"
		imported.Expect(t, object, object)
	}
}

func TestACommandAloneSkipsIstio(t *testing.T) {
	importertest.Import(t, podDefault("a", selector, "command: [run]")).Expect(t,
		pod("containers: [{name: a}, {name: b, command: [own]}, {name: istio-proxy}]"),
		pod("containers: [{name: a, command: [run]}, {name: b, command: [own]}, {name: istio-proxy}]"))
}

func TestTheFirstCommandAndTheLastAccountWin(t *testing.T) {
	importertest.Import(t,
		podDefault("b", selector, "command: [b]", "serviceAccountName: b", "sidecars: [{name: side, image: s}]"),
		podDefault("a", selector, "command: [a]", "serviceAccountName: a"),
	).Expect(t, pod("containers: [{name: app}]"), pod("serviceAccountName: b, containers: [{name: app, command: [a]}, {name: side, image: s}]"))
}

func TestTheOrderOfNamesHoldsWhateverTheSelectors(t *testing.T) {
	importertest.Import(t,
		podDefault("c", "selector: {}", "serviceAccountName: c", "initContainers: [{name: c, image: i}]"),
		podDefault("b", "selector: {}", "command: [b]", "initContainers: [{name: b, image: i}]"),
		podDefault("a", selector, "command: [a]", "serviceAccountName: a"),
	).Expect(t, pod("containers: [{name: app}]"),
		pod("serviceAccountName: c, initContainers: [{name: b, image: i}, {name: c, image: i}], containers: [{name: app, command: [a]}]"))
}

func TestThePodWinsAConflict(t *testing.T) {
	imported := importertest.Import(t, podDefault("a", selector, "env: [{name: A, value: a}]", "initContainers: [{name: i, image: theirs}]"))
	own := pod("initContainers: [{name: i, image: own}], containers: [{name: app, env: [{name: A, value: own}]}]")
	imported.Expect(t, own, own)
	if !strings.Contains(imported.Text, "# Difference: Kubeflow refused a Pod") {
		t.Errorf("the output does not state the difference:\n%s", imported.Text)
	}
}

func TestVolumesOfOneNameBothStay(t *testing.T) {
	imported := importertest.Import(t, podDefault("a", selector, "volumes: [{name: v, secret: {secretName: s}}]", "volumeMounts: [{name: v, mountPath: /s}]"))
	own := importertest.Object(t, pod("volumes: [{name: v, emptyDir: {}}], containers: [{name: app, volumeMounts: [{name: v, mountPath: /own}]}]"))
	volumes := imported.Apply(t, templates.Request{Object: own.Append(nil)}).At("spec", "volumes")
	if volumes.Len() != 2 || !strings.Contains(imported.Text, "mounts its own volume of the same name") {
		t.Errorf("want two volumes and a stated difference, got %s from:\n%s", volumes, imported.Text)
	}
}

func TestAMalformedPodDefaultGetsItsLine(t *testing.T) {
	for want, document := range map[string]string{
		"4: PodDefault a: spec.selector: is missing":       podDefault("a", "args: [a]"),
		"1: PodDefault a: apiVersion:":                     strings.Replace(podDefault("a", selector), "kubeflow.org", "kubeflow.io", 1),
		"5: PodDefault a: spec.selector:":                  podDefault("a", "selector: {matchExpressions: [{key: a}]}"),
		"6: PodDefault a: spec.sidecar:":                   podDefault("a", selector, "sidecar: []"),
		"6: PodDefault a: spec.env.0.value:":               podDefault("a", selector, "env: [{name: A, value: 1}]"),
		"6: PodDefault a: spec.sidecars.0: needs its own ": podDefault("a", selector, "sidecars: [{name: s}]"),
	} {
		if conversions, err := importertest.Convert(t, document); err == nil || !strings.Contains(err.Error(), "policy.yaml:"+want) || len(conversions) > 0 {
			t.Errorf("got %v and %d conversions, want line %s", err, len(conversions), want)
		}
	}
}
