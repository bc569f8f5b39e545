package cases

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

func testASandboxsPodPassesTheRestrictedLevel(t *testing.T, s *server) {
	must(t, s.CreateNamespace(t.Context(), "restricted", map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	podOf := func(template string) outcome {
		sandbox := s.admit(t, tree(`{"apiVersion": "agents.x-k8s.io/v1", "kind": "Sandbox",
			"metadata": {"name": "s", "namespace": "restricted", "annotations": {"undercoat.dev/template": %q}},
			"spec": {"podTemplate": {"spec": {"containers": [{"name": "agent", "image": "agent:1"}]}}}}`, template), "")
		must(t, sandbox.refusal)
		return s.admit(t, tree(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "s", "namespace": "restricted"}, "spec": %s}`,
			sandbox.object.At("spec", "podTemplate", "spec")), "")
	}
	for _, template := range []string{"builtin.restricted", "builtin.sandbox"} {
		if got := podOf(template); got.refusal != nil {
			t.Errorf("%s: %v", template, got.refusal)
		}
	}
	if got := podOf(""); got.refusal == nil || !strings.Contains(got.refusal.Error(), "PodSecurity") {
		t.Errorf("with no template, got %v, want Pod Security's refusal", got.refusal)
	}
}

// openSandboxPods are pod specs in the shapes that OpenSandbox uses. In each, the user's container comes first.
var openSandboxPods = map[string]string{
	"from the server": `{
		initContainers: [{name: execd-installer, image: "execd:1", volumeMounts: [{name: opensandbox-bin, mountPath: /opt/opensandbox}]}],
		containers: [{name: sandbox, image: "python:3.13", volumeMounts: [{name: opensandbox-bin, mountPath: /opt/opensandbox}]}],
		volumes: [{name: opensandbox-bin, emptyDir: {}}]}`,
	"with a network policy": `{
		initContainers: [{name: execd-installer, image: "execd:1", securityContext: {privileged: true}}],
		containers: [
			{name: sandbox, image: "python:3.13", securityContext: {capabilities: {drop: [NET_ADMIN]}},
				volumeMounts: [{name: opensandbox-bin, mountPath: /opt/opensandbox}]},
			{name: egress, image: "egress:1", securityContext: {capabilities: {add: [NET_ADMIN]}}}],
		volumes: [{name: opensandbox-bin, emptyDir: {}}]}`,
	"with tasks": `{
		shareProcessNamespace: true,
		initContainers: [{name: task-executor-installer, image: "executor:1"}, {name: execd-installer, image: "execd:1"}],
		containers: [
			{name: main, image: "python:3.13", volumeMounts: [{name: opensandbox-bin, mountPath: /opt/opensandbox}]},
			{name: task-executor, image: "executor:1", securityContext: {capabilities: {add: [SYS_PTRACE]}}}],
		volumes: [{name: opensandbox-bin, emptyDir: {}}]}`,
}

var podHolders = []string{"Pod", "BatchSandbox", "Pool", "Sandbox"}

// podOf puts the annotations on an object of this kind, and returns the spec of the Pod that its controller would get.
func (s *server) podOf(t *testing.T, kind string, annotations, spec *jsontree.Node) *jsontree.Node {
	t.Helper()
	admit := func(apiVersion, kind string, annotations, spec *jsontree.Node) *jsontree.Node {
		got := s.admit(t, tree(`{"apiVersion": %q, "kind": %q, "metadata": {"name": "s", "namespace": "default", "annotations": %s}, "spec": %s}`,
			apiVersion, kind, annotations, spec), "")
		must(t, got.refusal)
		if len(got.warnings) > 0 {
			t.Errorf("the %s gets warnings: %q", kind, got.warnings)
		}
		return got.object.Get("spec")
	}
	if kind != "Pod" {
		apiVersion, field := "sandbox.opensandbox.io/v1", "template"
		if kind == "Sandbox" {
			apiVersion, field = "agents.x-k8s.io/v1", "podTemplate"
		}
		podTemplate := admit(apiVersion, kind, annotations, tree(`{%q: {"spec": %s}}`, field, spec)).Get(field)
		annotations, spec = podTemplate.At("metadata", "annotations"), podTemplate.Get("spec")
	}
	return admit("v1", "Pod", annotations, spec)
}

func wantPart(t *testing.T, got *jsontree.Node, want string) {
	t.Helper()
	for _, fault := range differences("", kubetest.Tree(t, want), got) {
		t.Error(fault)
	}
}

func testOpenSandboxsContainersAreLeftAlone(t *testing.T, s *server) {
	for name, text := range openSandboxPods {
		spec := kubetest.Tree(t, text)
		plain := withoutPluginAdditions(s.podOf(t, "Pod", nil, spec))
		for _, kind := range podHolders {
			t.Run(kind+" "+name, func(t *testing.T) {
				got := s.podOf(t, kind, tree(`{"undercoat.dev/template": "builtin.opensandbox"}`), spec)
				wantPart(t, got, `{automountServiceAccountToken: false, enableServiceLinks: false,
					volumes: [{name: opensandbox-bin}, {name: sandbox-tmp, emptyDir: {}}]}`)
				user := got.Get("containers").Items()[0]
				wantPart(t, user, `{
					securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}, allowPrivilegeEscalation: false, readOnlyRootFilesystem: true},
					volumeMounts: [{mountPath: /opt/opensandbox, readOnly: null}, {mountPath: /tmp, readOnly: null}],
					resources: {limits: {cpu: "1", memory: 1Gi, ephemeral-storage: 2Gi}}}`)
				if dropped := user.At("securityContext", "capabilities", "drop").String(); !strings.Contains(dropped, `"ALL"`) {
					t.Errorf("the user's container drops only %s", dropped)
				}

				// The platform's containers inherit the Pod's securityContext, so that must stay as it was too.
				kubetest.WantTree(t, got.Get("securityContext"), plain.Get("securityContext"))
				kubetest.WantTree(t, got.Get("initContainers"), plain.Get("initContainers"))
				for i, sidecar := range plain.Get("containers").Items()[1:] {
					kubetest.WantTree(t, got.Get("containers").Items()[1+i], sidecar)
				}
			})
		}
	}
}

func testASandboxHasLimitsAtEverySize(t *testing.T, s *server) {
	sizes := map[string]string{
		"small":  `{requests: {cpu: 100m, memory: 256Mi}, limits: {cpu: "1"}}`,
		"medium": `{requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: "1", memory: 1Gi}}`,
		"large":  `{requests: {cpu: "2", memory: 4Gi}, limits: {cpu: "2", memory: 4Gi}}`,
	}
	for template, spec := range map[string]*jsontree.Node{
		"builtin.sandbox":     kubetest.Tree(t, `{containers: [{name: agent, image: "agent:1"}]}`),
		"builtin.opensandbox": kubetest.Tree(t, openSandboxPods["with a network policy"]),
	} {
		for _, use := range []string{template + ", builtin.sizes", "builtin.sizes, " + template} {
			for size, want := range sizes {
				for _, kind := range podHolders {
					t.Run(fmt.Sprintf("%s on a %s at %s", use, kind, size), func(t *testing.T) {
						got := s.podOf(t, kind, tree(`{"undercoat.dev/template": %q, "undercoat.dev/params": "size=%s"}`, use, size), spec)
						wantPart(t, got.Get("containers").Items()[0].Get("resources"), want)
					})
				}
			}
		}
	}
}

// templateFileArgs gives the webhook a template file in OpenSandbox's format.
func templateFileArgs(t *testing.T) []string {
	t.Helper()
	path, err := filepath.Abs("testdata/files/batchsandbox-template.yaml")
	must(t, err)
	return []string{"-t", path}
}

func testATemplateFileKeepsItsMounts(t *testing.T, s *server) {
	for _, kind := range []string{"BatchSandbox", "Pool"} {
		got := s.podOf(t, kind, tree(`{"undercoat.dev/template": "batchsandbox-template"}`), kubetest.Tree(t, openSandboxPods["with a network policy"]))
		wantPart(t, withoutPluginAdditions(got), `{
			containers: [{name: sandbox, image: "python:3.13", volumeMounts: [{name: opensandbox-bin}, {name: models, mountPath: /models}]},
				{name: egress, volumeMounts: null}],
			volumes: [{name: opensandbox-bin}, {name: models}]}`)
	}
}
