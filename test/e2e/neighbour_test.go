package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// neighbourLabel marks the objects that another vendor's webhook is sent.
const neighbourLabel = "example.com/neighbour"

// startNeighbour registers a second mutating webhook for the rest of the test. The API server
// calls configurations in the order of their names, so it runs after Undercoat.
func startNeighbour(t *testing.T, admit func(object *jsontree.Node) (patch string)) {
	t.Helper()
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if patch := admit(jsontree.MustParse(string(review.Request.Object.Raw))); patch != "" {
			review.Response.Patch, review.Response.PatchType = []byte(patch), new(admissionv1.PatchTypeJSONPatch)
		}
		called.Store(true)
		if err := json.NewEncoder(w).Encode(review); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)

	configurations := cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	everything := []string{"*"}
	created, err := configurations.Create(t.Context(), &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "zz-neighbour"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "neighbour.example.com",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: everything, APIVersions: everything, Resources: everything},
			}},
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{neighbourLabel: "yes"}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{})
	check(t, err)
	t.Cleanup(func() { check(t, configurations.Delete(context.Background(), created.Name, metav1.DeleteOptions{})) })
	eventually(t, func() error {
		if err := dryRun("default", forNeighbour(pod("first", ""))).err; err != nil || called.Load() {
			return err
		}
		return errors.New("the second webhook has not been called")
	})
}

func forNeighbour(manifest string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {labels: {"+neighbourLabel+`: "yes"}, `, 1)
}

// column joins one field of each item of a list, or with no field the items themselves.
func column(list *jsontree.Node, field ...string) string {
	var texts []string
	for _, item := range list.Items() {
		texts = append(texts, item.At(field...).Text())
	}
	return strings.Join(texts, " ")
}

func TestAContainerThatALaterWebhookInjectsIsFilledInAndNothingIsDoubled(t *testing.T) {
	ns := newNamespace(t, "reinvocation")
	check(t, apply(ns, template("ClusterBaseTemplate", "meshed", `{
  template: {spec: {
    initContainers: [{name: setup, image: "setup:1"}],
    containers: [{name: logs, image: "logs:1"},
                 {name: "*", imagePullPolicy: Never, env: [{name: REGION, value: eu}], envFrom: [{configMapRef: {name: shared}}],
                  volumeMounts: [{name: scratch, mountPath: /scratch}], securityContext: {capabilities: {drop: [NET_RAW]}}}],
    volumes: [{name: scratch, emptyDir: {}}], automountServiceAccountToken: false}},
  overrides: [{patch: [{op: add, path: /spec/containers/*/args/-, value: --quiet},
                       {op: add, path: /spec/imagePullSecrets/-, value: {name: registry}}]}]}`)).err)
	revision := awaitReady(t, "True", "cbt", "meshed").object.At("status", "revision").Text()

	var seen atomic.Pointer[jsontree.Node]
	startNeighbour(t, func(object *jsontree.Node) string {
		seen.Store(object)
		return `[{"op": "add", "path": "/spec/containers/-", "value": {"name": "proxy", "image": "proxy:1"}}]`
	})
	got := apply(ns, forNeighbour(pod("shop", "meshed")))
	check(t, got.err)

	expect := func(what, got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
	spec := got.object.Get("spec")
	expect("containers after the first pass", column(seen.Load().At("spec", "containers"), "name"), "app logs")
	expect("containers", column(spec.Get("containers"), "name"), "app logs proxy")
	expect("init containers", column(spec.Get("initContainers"), "name"), "setup")
	expect("volumes", column(spec.Get("volumes"), "name"), "scratch")
	expect("pull secrets", column(spec.Get("imagePullSecrets"), "name"), "registry")
	expect("applied", got.object.At("metadata", "annotations", "undercoat.dev/applied").Text(), "meshed@"+revision)
	for _, container := range spec.Get("containers").Items() {
		name := container.Get("name").Text()
		expect(name+"'s pull policy", container.Get("imagePullPolicy").Text(), "Never")
		expect(name+"'s env", column(container.Get("env"), "name"), "REGION")
		expect(name+"'s envFrom", column(container.Get("envFrom"), "configMapRef", "name"), "shared")
		expect(name+"'s mounts", column(container.Get("volumeMounts"), "mountPath"), "/scratch")
		expect(name+"'s dropped capabilities", column(container.At("securityContext", "capabilities", "drop")), "NET_RAW")
		expect(name+"'s args", column(container.Get("args")), "--quiet")
	}
}
