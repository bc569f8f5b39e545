package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

// captureReviews asks a real API server what it sends for each shape of Pod.
func (b *bench) captureReviews(ctx context.Context) (err error) {
	var latest atomic.Pointer[review]
	recorder := startStub(func(body []byte, request *admissionv1.AdmissionRequest) []byte {
		latest.Store(new(review(bytes.ReplaceAll(body, []byte(request.UID), []byte(uidPrefix+serialMark)))))
		return nil
	})
	defer recorder.Close()
	cluster, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if _, err := cluster.Apply(ctx, recorder.configuration(metav1.NamespaceDefault, "Never")); err != nil {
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

// verify applies one answer as the API server would, and checks that the whole policy holds in the result.
func (e endpoint) verify(r review) (operations []operation, result *corev1.Pod, err error) {
	c, err := e.dial(r)
	if err != nil {
		return nil, nil, err
	}
	defer c.close()
	encoded, err := c.call()
	if err != nil || !e.mutates {
		return nil, nil, err
	}
	var sent admissionv1.AdmissionReview
	patch, err := jsonpatch.DecodePatch(encoded)
	if err := errors.Join(err, json.Unmarshal(r, &sent), json.Unmarshal(encoded, &operations)); err != nil {
		return nil, nil, err
	}
	patched, err := patch.Apply(sent.Request.Object.Raw)
	if err != nil {
		return nil, nil, err
	}
	if err := json.Unmarshal(patched, &result); err != nil {
		return nil, nil, err
	}
	if bytes.Contains(encoded, []byte(`"TEAM"`)) {
		return nil, nil, fmt.Errorf("%s applied another team's template", e.name)
	}
	if !followsPolicy(result) {
		return nil, nil, fmt.Errorf("%s left out a part of the policy", e.name)
	}
	return operations, result, nil
}
