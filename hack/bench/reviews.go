package main

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	// serialMark stands in a review's uid and names, where each request puts its own number.
	serialMark = "999999999999"
	uidPrefix  = "00000000-0000-4000-8000-"
)

// review is an AdmissionReview as kube-apiserver sent it, but for its uid.
type review []byte

const captureConfiguration = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: capture}
webhooks:
- name: capture.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %q, caBundle: %s}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
`

// captureReviews asks a real API server what it sends for each shape of Pod.
func (b *bench) captureReviews(ctx context.Context) (err error) {
	var latest atomic.Pointer[review]
	recorder := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent admissionv1.AdmissionReview
		body, err := io.ReadAll(r.Body)
		if err != nil || json.Unmarshal(body, &sent) != nil || sent.Request == nil {
			http.Error(w, "not a review", http.StatusBadRequest)
			return
		}
		latest.Store(new(review(bytes.ReplaceAll(body, []byte(sent.Request.UID), []byte(uidPrefix+serialMark)))))
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{ // a failure shows as a failed create
			TypeMeta: sent.TypeMeta, Response: &admissionv1.AdmissionResponse{UID: sent.Request.UID, Allowed: true},
		})
	}))
	defer recorder.Close()
	cluster, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	bundle, err := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: recorder.Certificate().Raw}))
	if err != nil {
		return err
	}
	if _, err := cluster.Apply(ctx, fmt.Sprintf(captureConfiguration, recorder.URL, bundle)); err != nil {
		return err
	}
	b.reviews = map[shape]review{}
	for _, s := range append(b.grownShapes(), smallPod, usualPod, b.choosingPod()) {
		err := waitFor(ctx, func() error {
			if _, err := dryRun(ctx, cluster, metav1.NamespaceDefault, s.pod()); err != nil {
				return err
			}
			captured := latest.Swap(nil)
			if captured == nil {
				return errors.New("the API server did not call the recorder")
			}
			b.reviews[s] = *captured
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// dryRun creates a Pod as `kubectl create --dry-run=server` does.
func dryRun(ctx context.Context, cluster *localcluster.Cluster, namespace string, pod *corev1.Pod) (*corev1.Pod, error) {
	return cluster.Client.CoreV1().Pods(namespace).Create(ctx, pod,
		metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: "kubectl-create"})
}

// verify applies one answer as the API server would, checks that the whole policy holds in the
// result, and returns the number of operations.
func (e endpoint) verify(r review) (int, error) {
	c, err := e.dial(r)
	if err != nil {
		return 0, err
	}
	defer c.close()
	encoded, err := c.call()
	if err != nil || !e.mutates {
		return 0, err
	}
	var sent admissionv1.AdmissionReview
	patch, err := jsonpatch.DecodePatch(encoded)
	if err := errors.Join(err, json.Unmarshal(r, &sent)); err != nil {
		return 0, err
	}
	patched, err := patch.Apply(sent.Request.Object.Raw)
	if err != nil {
		return 0, err
	}
	var pod corev1.Pod
	if err := json.Unmarshal(patched, &pod); err != nil {
		return 0, err
	}
	if !followsPolicy(&pod) {
		return 0, fmt.Errorf("%s left out a part of the policy", e.name)
	}
	return len(patch), nil
}
