package cases

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/certs"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/test/replay"
)

var record = flag.Bool("record", false, "write the reviews that TestCluster's API server sends to test/replay")

const recordingsDir = "../replay/testdata"

// recorder stands between the API server and the webhook, and keeps the reviews that pass.
// A nil recorder keeps nothing.
type recorder struct {
	mutex sync.Mutex
	calls []replay.Call
	// files holds the text of each topic's recordings.
	files map[string]string
}

// startRecorder starts the webhook on an address of its own, and a proxy to it on the Service's.
func startRecorder(t *testing.T, s *server) *recorder {
	const serviceName = localcluster.Release + "." + localcluster.Namespace + ".svc"
	address, err := localcluster.FreeAddress()
	must(t, err)
	_, err = s.StartWebhook(t.Context(), localcluster.WebhookOptions{Listen: address, Args: templateFileArgs(t)})
	must(t, err)

	// The proxy gets its certificate as a second replica would.
	configuration, err := s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), localcluster.Release, metav1.GetOptions{})
	must(t, err)
	bundle := configuration.Webhooks[0].ClientConfig.CABundle
	keeper := certs.NewKeeper(s.client, certs.Options{Secret: client.ObjectKey{Namespace: localcluster.Namespace, Name: "undercoat-ca"}, DNSName: serviceName})
	_, err = keeper.Sync(t.Context())
	must(t, err)
	_, err = keeper.Rotate([][]byte{bundle})
	must(t, err)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: address})
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: serviceName}}
	serviceAddress, err := s.ServiceAddress(t.Context())
	must(t, err)
	listener, err := tls.Listen("tcp", serviceAddress, &tls.Config{GetCertificate: keeper.GetCertificate})
	must(t, err)
	r := &recorder{files: map[string]string{}}
	routes := http.NewServeMux()
	routes.Handle("/", r.before(proxy))
	routes.HandleFunc(neighbourPath, serveNeighbour)
	front := &http.Server{Handler: routes}
	go func() { _ = front.Serve(listener) }() // it only ends by Close
	t.Cleanup(func() { must(t, front.Close()) })
	await(t, "the API server to call the recorder", func() bool { return s.CheckAdmission(t.Context()) == nil })
	registerNeighbour(t, s, configuration.Webhooks[0].ClientConfig)
	return r
}

// The API server calls a webhook again only if something else has changed the object since. So that
// every case has a second call, a neighbour that runs later sets a field which no case looks at.
const (
	neighbourPath  = "/neighbour"
	neighbourPatch = `[{"op": "add", "path": "/metadata/generateName", "value": "neighbour-"}]`
)

func serveNeighbour(w http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true, Patch: []byte(neighbourPatch), PatchType: new(admissionv1.PatchTypeJSONPatch),
	}
	review.Request = nil
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // the API server reports an answer that does not arrive
}

func registerNeighbour(t *testing.T, s *server, proxy registrationv1.WebhookClientConfig) {
	proxy.Service.Path = new(neighbourPath)
	clientConfig, err := json.Marshal(proxy)
	must(t, err)
	// Configurations run in the order of their names.
	must(t, s.save(t, tree(`{"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": "z-neighbour"},
		"webhooks": [{"name": "neighbour.example.com", "clientConfig": %s, "sideEffects": "None", "admissionReviewVersions": ["v1"],
		"rules": [{"operations": ["CREATE"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"]}],
		"matchConditions": [{"name": "is-a-case", "expression": "has(request.name) && request.name == 'case'"}]}]}`, clientConfig)))
	probe := tree(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "case", "namespace": "default"}}`)
	await(t, "the neighbour", func() bool { return s.admit(t, probe, "").object.At("metadata", "generateName") != nil })
}

func (r *recorder) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		// The position that can follow the route differs in each cluster.
		route, _, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
		r.mutex.Lock()
		r.calls = append(r.calls, replay.Call{Path: "/" + route, Review: withoutChance(string(body))})
		r.mutex.Unlock()
		request.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, request)
	})
}

var (
	uid         = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	timestamp   = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
	tokenVolume = regexp.MustCompile(`kube-api-access-[a-z0-9]{5}`)
)

// withoutChance fixes what differs from run to run, so that a new recording shows only real changes.
func withoutChance(review string) string {
	review = uid.ReplaceAllString(review, "00000000-0000-4000-8000-000000000000")
	review = timestamp.ReplaceAllString(review, "2026-01-01T00:00:00Z")
	return strings.TrimSpace(tokenVolume.ReplaceAllString(review, "kube-api-access-xxxxx"))
}

// forget drops the calls so far.
func (r *recorder) forget() {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.calls = nil
}

// keep makes a recording of the calls since forget, if there were any, with the objects that the webhook knew.
func (r *recorder) keep(c testCase, known []*jsontree.Node) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.calls) == 0 {
		return
	}
	var objects []string
	for _, object := range known {
		objects = append(objects, object.String())
	}
	r.files[c.topic] += replay.FormatRecording(c.Get("name").Text(), objects, r.calls)
}

func (r *recorder) write(t *testing.T) {
	crds, err := os.ReadFile(crdFile)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(recordingsDir, replay.CRDFile), crds, 0o644))
	for topic, text := range r.files {
		must(t, os.WriteFile(filepath.Join(recordingsDir, topic+".reviews"), []byte(text), 0o644))
	}
}
