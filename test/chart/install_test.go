package chart

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	helm3Version = "3.19.0"
	inNamespace  = "--namespace=" + localcluster.Namespace
	crd          = "crd/basetemplates.undercoat.dev"
)

// The steps share a cluster and build on each other.
func TestReleaseLifecycle(t *testing.T) {
	cluster, err := localcluster.Start(t.Context(), localcluster.Options{NoControllerManager: true})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	must(t, cluster.InstallChart(t.Context(), localcluster.Values{"templates": localcluster.Values{"old": localcluster.Values{}}}))
	r := release{cluster}

	t.Run("the account may do its job and no more", r.testPermissions)
	t.Run("the Pods pass the restricted level", r.testPodSecurity)
	t.Run("the Service has an address that a process can bind", r.testServiceAddress)
	t.Run("an upgrade renews CRDs and templates and keeps what Undercoat wrote", r.testUpgrade)
	t.Run("the server accepts what every option renders", r.testOptions)
	t.Run("with a Secret of the user's own, the account reads that one and writes none", r.testOwnSecret)

	must(t, r.UninstallChart(t.Context()))
	helm3, err := localcluster.FindHelmVersion(t.Context(), helm3Version)
	must(t, err)
	t.Run("the templates value", r.testTemplatesValue)
	t.Run("with Helm", func(t *testing.T) { r.testRunning(t, r.withHelm(r.Programs.Helm)) })
	t.Run("with Helm 3", func(t *testing.T) { r.testRunning(t, r.withHelm(helm3)) })
	t.Run("with kubectl apply", func(t *testing.T) { r.testRunning(t, r.withKubectl()) })
	t.Run("with a server-side apply", func(t *testing.T) { r.testRunning(t, r.withKubectl("--server-side")) })
}

type release struct{ *localcluster.Cluster }

func (r release) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	output, err := r.Kubectl(t.Context(), args...)
	must(t, err)
	return strings.TrimSpace(output)
}

func (r release) testPermissions(t *testing.T) {
	r.checkPermissions(t, map[string]string{
		"create events.events.k8s.io --namespace=default":  "yes",
		"create events --namespace=default":                "yes",
		"update leases/other " + inNamespace:               "no",
		"update mutatingwebhookconfigurations/undercoat":   "yes",
		"update mutatingwebhookconfigurations/istio":       "no",
		"create validatingwebhookconfigurations":           "no",
		"update secrets/undercoat-ca " + inNamespace:       "yes",
		"get secrets/other " + inNamespace:                 "no",
		"list secrets " + inNamespace:                      "no",
		"create secrets --namespace=default":               "no",
		"patch clusterbasetemplates --subresource=status":  "yes",
		"update clusterbasetemplates":                      "no",
		"get deployments/web --namespace=default":          "yes",
		"list deployments --namespace=default":             "no",
		"create podtemplates " + inNamespace:               "yes",
		"create podtemplates --namespace=default":          "no",
		"create pods " + inNamespace:                       "no",
		"list pods --all-namespaces":                       "no",
		"update leases/undercoat " + inNamespace:           "yes",
		"update leases/undercoat --namespace=kube-system":  "no",
		"watch customresourcedefinitions --all-namespaces": "yes",

		"update configmaps/undercoat-templates-last-good " + inNamespace: "yes",
		"update configmaps/undercoat-templates " + inNamespace:           "no",
		"create configmaps " + inNamespace:                               "no",
	})
}

func (r release) testOwnSecret(t *testing.T) {
	must(t, r.InstallChart(t.Context(), localcluster.Values{"certificates": localcluster.Values{"existingSecret": "mine"}}))
	r.checkPermissions(t, map[string]string{
		"watch secrets/mine " + inNamespace:  "yes",
		"update secrets/mine " + inNamespace: "no",
		"create secrets " + inNamespace:      "no",
	})
}

func (r release) checkPermissions(t *testing.T, answers map[string]string) {
	t.Helper()
	for request, want := range answers {
		args := append([]string{"auth", "can-i", "--as=system:serviceaccount:undercoat-system:undercoat"}, strings.Fields(request)...)
		// The exit status is 1 for "no".
		if got, err := r.Kubectl(t.Context(), args...); strings.TrimSpace(got) != want {
			t.Errorf("can it %s? got %q, want %q (%v)", request, got, want, err)
		}
	}
}

func (r release) testPodSecurity(t *testing.T) {
	must(t, r.CreateNamespace(t.Context(), "strict", map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	r.kubectl(t, "create", "serviceaccount", localcluster.Release, "--namespace=strict")
	for name, spec := range map[string]corev1.PodSpec{
		"replica":   renderOne[appsv1.Deployment](t, "deployment.yaml", "").Spec.Template.Spec,
		"helm-test": renderOne[corev1.Pod](t, "tests/ping.yaml", "").Spec,
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
		_, err := r.Client.CoreV1().Pods("strict").Create(t.Context(), pod, metav1.CreateOptions{})
		must(t, err)
	}
}

func (r release) testServiceAddress(t *testing.T) {
	address, err := r.ServiceAddress(t.Context())
	must(t, err)
	listener, err := net.Listen("tcp", address)
	must(t, err)
	must(t, listener.Close())
}

func (r release) testUpgrade(t *testing.T) {
	const webhooks = `{"webhooks": [{"name": "idle.undercoat.dev", "sideEffects": "None", "admissionReviewVersions": ["v1"],
		"clientConfig": {"service": {"namespace": "undercoat-system", "name": "undercoat"}}}]}`
	r.kubectl(t, "patch", "mutatingwebhookconfiguration/undercoat", "--patch", webhooks)
	r.kubectl(t, "patch", "secret/undercoat-ca", inNamespace, "--patch", `{"data": {"ca.crt": "a2VwdA=="}}`)
	r.kubectl(t, "patch", crd, "--type=json", "--patch", `[{"op": "remove", "path": "/spec/names/shortNames"}]`)

	must(t, r.InstallChart(t.Context(), localcluster.Values{"templates": localcluster.Values{"new": localcluster.Values{}}}))

	for _, field := range []struct{ object, path, want string }{
		{"mutatingwebhookconfiguration/undercoat", "{.webhooks[*].name}", "idle.undercoat.dev"},
		{"secret/undercoat-ca", `{.data.ca\.crt}`, "a2VwdA=="},
		{crd, "{.spec.names.shortNames[*]}", "bt"},
	} {
		if got := r.kubectl(t, "get", field.object, inNamespace, "--output=jsonpath="+field.path); got != field.want {
			t.Errorf("%s %s is %q, want %q", field.object, field.path, got, field.want)
		}
	}
	mounted := filepath.Join(r.Dir, "volumes", "templates")
	_, err := os.Stat(filepath.Join(mounted, "new.yaml"))
	must(t, err)
	if _, err := os.Lstat(filepath.Join(mounted, "old.yaml")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the template that was taken away is still mounted: %v", err)
	}
}
