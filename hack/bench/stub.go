package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
)

// stub is a mutating webhook for Pods inside this process.
type stub struct{ *httptest.Server }

// startStub allows every request, with answer's patch if it returns one.
func startStub(answer func(body []byte, request *admissionv1.AdmissionRequest) []byte) stub {
	return stub{httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent admissionv1.AdmissionReview
		body, err := io.ReadAll(r.Body)
		if err != nil || json.Unmarshal(body, &sent) != nil || sent.Request == nil {
			http.Error(w, "not a review", http.StatusBadRequest)
			return
		}
		response := &admissionv1.AdmissionResponse{UID: sent.Request.UID, Allowed: true, Patch: answer(body, sent.Request)}
		if response.Patch != nil {
			response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: sent.TypeMeta, Response: response}) // a failure shows as a failed create
	}))}
}

// configuration registers the stub for the Pods of one namespace.
func (s stub) configuration(namespace, reinvocationPolicy string, conditions ...registrationv1.MatchCondition) string {
	encodedConditions, _ := json.Marshal(conditions)                                                           // they are plain data
	bundle, _ := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})) // bytes always encode
	return fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: stub-%[1]s}
webhooks:
- name: stub.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  reinvocationPolicy: %s
  clientConfig: {url: %q, caBundle: %s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
  matchConditions: %[5]s
`, namespace, reinvocationPolicy, s.URL, bundle, encodedConditions)
}
