package e2e

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

// addDebugContainer runs kubectl debug on the Pod p, and returns the container that it has added.
func addDebugContainer(t *testing.T, namespace, profile string) (container *jsontree.Node, stderr string) {
	t.Helper()
	before := get("-n", namespace, "pod", "p").object.Get("spec")
	debugged := kubectl("", "debug", "-n", namespace, "p", "--image=busybox:1.37", "--profile="+profile)
	check(t, debugged.err)
	after := get("-n", namespace, "pod", "p").object.Get("spec")
	all := after.Get("ephemeralContainers").Items()
	if len(all) != before.Get("ephemeralContainers").Len()+1 {
		t.Fatalf("the Pod has %d ephemeral containers", len(all))
	}
	kubetest.WantTree(t, after.With("ephemeralContainers", nil), before.With("ephemeralContainers", nil))
	return all[len(all)-1], debugged.stderr
}

func TestKubectlDebugPassesTheRestrictedLevel(t *testing.T) {
	const ns = "debug-restricted"
	check(t, cluster.CreateNamespace(t.Context(), ns, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	check(t, apply(ns, pod("p", "builtin.restricted")).err)
	container, _ := addDebugContainer(t, ns, "baseline")
	kubetest.WantTree(t, container.Get("securityContext"), kubetest.Tree(t, `{allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}`))
}

func TestKubectlDebugWorksWithEveryProfile(t *testing.T) {
	ns := newNamespace(t, "debug-profiles")
	check(t, apply(ns, pod("p", "builtin.sandbox")).err)
	for profile, want := range map[string]string{
		"general":  `{allowPrivilegeEscalation: false, capabilities: {add: [SYS_PTRACE], drop: [ALL]}}`,
		"netadmin": `{allowPrivilegeEscalation: false, capabilities: {add: [NET_ADMIN, NET_RAW], drop: [ALL]}}`,
		"sysadmin": `{privileged: true, capabilities: {drop: [ALL]}}`,
		"restricted": `{allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true,
			seccompProfile: {type: RuntimeDefault}}`,
	} {
		t.Run(profile, func(t *testing.T) {
			container, _ := addDebugContainer(t, ns, profile)
			kubetest.WantTree(t, container.Get("securityContext"), kubetest.Tree(t, want))
		})
	}
}

func TestKubectlDebugGetsWhatFitsTheStoredPod(t *testing.T) {
	ns := newNamespace(t, "debug-edited")
	save := func(volume string) {
		check(t, apply(ns, template("BaseTemplate", "tools", `{
			template: {spec: {volumes: [{name: `+volume+`, emptyDir: {}}],
				ephemeralContainers: [{name: "*", env: [{name: VOLUME, value: `+volume+`}], volumeMounts: [{name: `+volume+`, mountPath: /tools}]}]}},
			overrides: [{patch: [
				{path: /spec/ephemeralContainers/*/image, value: "mirror.example/busybox:1.37"},
				{op: add, path: /spec/ephemeralContainers/-, value: {name: extra, image: extra}}]}]}`)).err)
		awaitReady(t, "True", "-n", ns, "basetemplate", "tools")
	}
	save("first")
	check(t, apply(ns, pod("p", "tools")).err)
	container, _ := addDebugContainer(t, ns, "baseline")
	check(t, reply{object: container}.has("image", "mirror.example/busybox:1.37"))
	kubetest.WantTree(t, container.Get("volumeMounts"), kubetest.Tree(t, `[{name: first, mountPath: /tools}]`))

	save("second")
	container, stderr := addDebugContainer(t, ns, "baseline")
	kubetest.WantTree(t, container.Get("env"), kubetest.Tree(t, `[{name: VOLUME, value: second}]`))
	kubetest.WantTree(t, container.Get("volumeMounts"), nil)
	check(t, mentions(stderr, "the Pod has no volume second"))
}

func TestKubectlDebugGetsAManifestOnTop(t *testing.T) {
	ns := newNamespace(t, "debug-on-top")
	check(t, apply(ns, template("BaseTemplate", "top", `{goTemplate: true, overrides: [{template: {spec: {
		containers: [{name: "*", workingDir: /app}],
		ephemeralContainers: [{name: "*", image: 'mirror.example/{{ base .item.image }}', securityContext: {runAsUser: 7}}]}}}]}`)).err)
	awaitReady(t, "True", "-n", ns, "basetemplate", "top")
	check(t, apply(ns, pod("p", "top")).err)
	container, _ := addDebugContainer(t, ns, "general")
	check(t, reply{object: container}.has("image", "mirror.example/busybox:1.37"))
	kubetest.WantTree(t, container.Get("securityContext"), kubetest.Tree(t, `{capabilities: {add: [SYS_PTRACE]}, runAsUser: 7}`))
	kubetest.WantTree(t, container.Get("workingDir"), nil)
}
