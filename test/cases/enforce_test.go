package cases

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

const (
	enforcingRecipe   = "../../examples/enforce-sandbox/"
	enforcedNamespace = "enforced"
)

// optOut is a way to win over builtin.sandbox, with words of the refusal that it must get.
type optOut struct{ fields, refusal string }

// securityOptOuts are a container's, of any of the three lists.
var securityOptOuts = []optOut{
	{`{securityContext: {privileged: true}}`, "may not be privileged"},
	{`{securityContext: {runAsUser: 0}}`, "may not run as root"},
	{`{securityContext: {runAsUser: 0, runAsNonRoot: true}}`, "may not run as root"},
	{`{securityContext: {runAsNonRoot: false}}`, "may not run as root"},
	{`{securityContext: {allowPrivilegeEscalation: true}}`, "may not gain privileges"},
	{`{securityContext: {capabilities: {add: [SYS_ADMIN]}}}`, "may have no capabilities"},
	{`{securityContext: {capabilities: {add: [NET_BIND_SERVICE, NET_RAW]}}}`, "may have no capabilities"},
	{`{securityContext: {capabilities: {add: [ALL]}}}`, "may have no capabilities"},
	{`{securityContext: {seccompProfile: {type: Unconfined}}}`, "needs seccomp"},
	{`{securityContext: {appArmorProfile: {type: Unconfined}}}`, "may not turn AppArmor off"},
	{`{securityContext: {seLinuxOptions: {type: spc_t}}}`, "may not leave its SELinux domain"},
}

var containerOptOuts = []optOut{
	{`{securityContext: {readOnlyRootFilesystem: false}}`, "may write only to volumes"},
	{`{ports: [{containerPort: 80, hostPort: 80}]}`, "may not listen on the node"},
	{`{resources: {limits: {cpu: "0"}}}`, "needs resources.limits"},
	{`{resources: {limits: {cpu: 2001m}}}`, "needs resources.limits above 0, of at most cpu 2, memory 4Gi and ephemeral-storage 2Gi"},
	{`{resources: {limits: {memory: 5Gi}}}`, "needs resources.limits"},
	{`{resources: {limits: {ephemeral-storage: 1Ti}}}`, "needs resources.limits"},
	{`{resources: {requests: {cpu: "64"}}}`, "needs resources.limits"},
}

var podOptOuts = []optOut{
	{`{hostNetwork: true}`, "may not share the node's namespaces"},
	{`{hostPID: true}`, "may not share the node's namespaces"},
	{`{hostIPC: true}`, "may not share the node's namespaces"},
	{`{volumes: [{name: sandbox-tmp, hostPath: {path: /tmp}}]}`, "may not mount the node's files"},
	{`{volumes: [{name: v, nfs: {server: files.example.com, path: /}}]}`, "may not attach storage directly"},
	{`{automountServiceAccountToken: true}`, "gets no token"},
	{`{volumes: [{name: v, projected: {sources: [{configMap: {name: c}}, {serviceAccountToken: {path: token}}]}}]}`, "gets no credentials"},
	{`{enableServiceLinks: true}`, "set enableServiceLinks to false"},
	{`{securityContext: {runAsNonRoot: false}}`, "may not run as root"},
	{`{securityContext: {runAsUser: 0}}`, "may not run as root"},
	{`{securityContext: {seccompProfile: {type: Unconfined}}}`, "needs seccomp"},
	{`{securityContext: {appArmorProfile: {type: Unconfined}}}`, "may not turn AppArmor off"},
	{`{securityContext: {seLinuxOptions: {user: system_u}}}`, "may not leave its SELinux domain"},
	{`{securityContext: {sysctls: [{name: kernel.msgmax, value: "1"}]}}`, "only the sysctls"},
	{`{os: {name: windows}}`, "may have no capabilities"},
	{`{containers: [{name: c, image: "c:1", livenessProbe: {httpGet: {host: other.example.com, port: 80}}}]}`, "another address"},
	{`{containers: [{name: c, image: "c:1", lifecycle: {preStop: {httpGet: {host: other.example.com, port: 80}}}}]}`, "another address"},
}

func (o optOut) container(t *testing.T) *jsontree.Node {
	return kubetest.Tree(t, o.fields).With("name", tree(`"bad"`)).With("image", tree(`"bad:1"`))
}

func wantRefusal(t *testing.T, what string, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "ValidatingAdmissionPolicy 'enforce-sandbox'") || !strings.Contains(err.Error(), words) {
		t.Errorf("%s: got %v, want the policy's refusal with %q", what, err, words)
	}
}

// enforcedPod returns a Pod with these fields, and with one container if they have none.
func enforcedPod(name string, spec *jsontree.Node) *jsontree.Node {
	if spec.Get("containers") == nil {
		spec = spec.With("containers", tree(`[{"name": "app", "image": "app:1"}]`))
	}
	return tree(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": %q, "namespace": %q}, "spec": %s}`, name, enforcedNamespace, spec)
}

func testTheRecipeEnforcesTheSandbox(t *testing.T, s *server, minor int) {
	must(t, s.CreateNamespace(t.Context(), enforcedNamespace, map[string]string{"example.com/sandboxes": "true"}))
	older := asUnstructured(enforcedPod("older", kubetest.Tree(t,
		`{hostPID: true, containers: [{name: app, image: "app:1", resources: {requests: {cpu: 100m}, limits: {cpu: "4"}}}]}`)))
	must(t, s.client.Create(t.Context(), older))

	// Server-side apply shows Undercoat that a value which equals the default is the author's.
	create := func(pod *jsontree.Node) error { return s.admit(t, pod, "apply").refusal }
	plain := enforcedPod("plain", nil)
	for _, document := range readFile(t, enforcingRecipe+"policy.yaml") {
		must(t, s.save(t, document.Root))
	}
	await(t, "the policy to refuse a Pod without the template", func() bool { return create(plain) != nil })
	wantRefusal(t, "without the template", create(plain), "gets no token")
	must(t, s.save(t, readFile(t, enforcingRecipe+"template.yaml")[0].Root))
	s.awaitTemplates(t, testCase{namespace: enforcedNamespace})

	t.Run("a Pod with the template passes", func(t *testing.T) {
		must(t, create(plain))
		must(t, create(enforcedPod("full", kubetest.Tree(t, `{
			securityContext: {runAsUser: 1000, sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}], seLinuxOptions: {level: "s0:c1"}},
			initContainers: [{name: proxy, image: "proxy:1", restartPolicy: Always}],
			containers: [{name: app, image: "app:1", ports: [{containerPort: 80}], readinessProbe: {httpGet: {port: 80}},
				securityContext: {capabilities: {add: [NET_BIND_SERVICE]}, seccompProfile: {type: Localhost, localhostProfile: p.json}}}],
			volumes: [{name: data, persistentVolumeClaim: {claimName: data}}, {name: config, projected: {sources: [{configMap: {name: c}}]}},
				{name: empty, projected: {}}]}`))))
		for _, size := range []string{"small", "medium", "large"} {
			must(t, create(plain.WithAt([]string{"metadata", "annotations"},
				tree(`{"undercoat.dev/template": "builtin.sizes", "undercoat.dev/params": "size=%s"}`, size))))
		}
		if minor >= 34 {
			must(t, create(enforcedPod("shared", kubetest.Tree(t, `{resources: {limits: {cpu: 500m, memory: 512Mi}}}`))))
		}
	})

	t.Run("other namespaces and older Pods are left alone", func(t *testing.T) {
		must(t, create(enforcedPod("free", tree(`{"hostPID": true}`)).WithAt([]string{"metadata", "namespace"}, tree(`"default"`))))
		must(t, s.client.Patch(t.Context(), older, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"a": "b"}}}`))))
	})

	t.Run("a new Pod cannot opt out", func(t *testing.T) {
		for _, o := range podOptOuts {
			wantRefusal(t, o.fields, create(enforcedPod("p", kubetest.Tree(t, o.fields))), o.refusal)
		}
		for _, list := range []string{"containers", "initContainers"} {
			for _, o := range slices.Concat(securityOptOuts, containerOptOuts) {
				spec := tree(`{%q: [{"name": "good", "image": "good:1"}, %s]}`, list, o.container(t))
				wantRefusal(t, list+" "+o.fields, create(enforcedPod("p", spec)), "container bad "+o.refusal)
			}
		}
		unconfined := plain.WithAt([]string{"metadata", "annotations"}, tree(`{"container.apparmor.security.beta.kubernetes.io/app": "unconfined"}`))
		wantRefusal(t, "the AppArmor annotation", create(unconfined), "may not turn AppArmor off")
		if minor >= 33 {
			unmasked := kubetest.Tree(t, `{hostUsers: false, containers: [{name: c, image: "c:1", securityContext: {procMount: Unmasked}}]}`)
			wantRefusal(t, "procMount", create(enforcedPod("p", unmasked)), "may not see all of /proc")
		}
	})

	// With a request below its limit the Pod is Burstable, which a resize may not change.
	must(t, s.client.Create(t.Context(), asUnstructured(enforcedPod("stored",
		kubetest.Tree(t, `{containers: [{name: app, image: "app:1", resources: {requests: {cpu: 100m}}}]}`)))))
	patch := func(pod, subresource, list string, container *jsontree.Node) error {
		body := tree(`{"spec": {%q: [%s]}}`, list, container).Append(nil)
		_, err := s.Client.CoreV1().Pods(enforcedNamespace).Patch(t.Context(), pod, types.StrategicMergePatchType, body,
			metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, subresource)
		return err
	}

	t.Run("nor can a debug container", func(t *testing.T) {
		must(t, patch("stored", "ephemeralcontainers", "ephemeralContainers", tree(`{"name": "good", "image": "good:1"}`)))
		for _, o := range securityOptOuts {
			wantRefusal(t, o.fields, patch("stored", "ephemeralcontainers", "ephemeralContainers", o.container(t)), "container bad "+o.refusal)
		}
	})

	// The subresource is on by default from 1.33.
	if minor >= 33 {
		t.Run("nor can a resize", func(t *testing.T) {
			resize := func(limits string) error {
				return patch("stored", "resize", "containers", kubetest.Tree(t, `{name: app, resources: {limits: `+limits+`}}`))
			}
			must(t, resize(`{cpu: "2", memory: 4Gi}`))
			for _, limits := range []string{`{cpu: "3"}`, `{memory: 5Gi}`} {
				wantRefusal(t, limits, resize(limits), "container app needs resources.limits")
			}
		})
		t.Run("an older Pod's resize is judged by the limits that it changes", func(t *testing.T) {
			resize := func(resources string) error {
				return patch("older", "resize", "containers", kubetest.Tree(t, `{name: app, resources: `+resources+`}`))
			}
			must(t, resize(`{requests: {cpu: 50m}}`))
			must(t, resize(`{limits: {cpu: "1"}}`))
			wantRefusal(t, "a higher limit", resize(`{limits: {cpu: "5"}}`), "container app needs resources.limits")
		})
	}
}
