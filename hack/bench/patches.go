package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/hack/internal/turns"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/internal/registration"
)

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// patchCase is a ready patch, so that all it costs is the API server's.
type patchCase struct {
	name       string
	operations []operation
	shows      func(*corev1.Pod) bool
	reinvoked  bool
	conditions []registrationv1.MatchCondition

	encoded []byte
	calls   atomic.Int64
}

func untouched(pod *corev1.Pod) bool { return !followsPolicy(pod) }

func addLabels(count int) *patchCase {
	c := &patchCase{name: "labels", shows: func(pod *corev1.Pod) bool { return pod.Labels[fmt.Sprint("l", count-1)] == "v" }}
	for i := range count {
		c.operations = append(c.operations, operation{"add", fmt.Sprint("/metadata/labels/l", i), "v"})
	}
	return c
}

// patchCases vary the number of operations, their depth, and how finely the policy's result is cut up.
func patchCases(policy []operation, result *corev1.Pod) []*patchCase {
	conditions := registration.Config{Annotations: []string{v1alpha1.TemplateAnnotation}}.Mutating()[0].MatchConditions
	return []*patchCase{
		{name: "no patch", shows: untouched},
		addLabels(1), addLabels(20), addLabels(200),
		{
			name:       "a request of one container",
			operations: []operation{{"add", "/spec/containers/0/resources/requests/cpu", "1"}},
			shows:      func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Resources.Requests.Cpu().Value() == 1 },
		},
		{name: "the policy, by replacing `spec` whole", shows: followsPolicy, operations: []operation{
			{"replace", "/metadata/labels", result.Labels}, {"replace", "/metadata/annotations", result.Annotations}, {"replace", "/spec", result.Spec},
		}},
		{name: "the policy, as Undercoat writes it", operations: policy, shows: followsPolicy},
		{name: "the same, with reinvocation", operations: policy, shows: followsPolicy, reinvoked: true},
		{name: "the same, behind Undercoat's match conditions", operations: policy, shows: followsPolicy, reinvoked: true, conditions: conditions},
	}
}

func (b *bench) undercoatsPatch(ctx context.Context) ([]operation, *corev1.Pod, error) {
	s := &servers{bench: b}
	defer s.stop()
	undercoat, err := s.undercoat(ctx, plainTemplate)
	if err != nil {
		return nil, nil, err
	}
	return undercoat.verify(b.reviews[usualPod])
}

func (b *bench) patches(ctx context.Context) (err error) {
	policy, result, err := b.undercoatsPatch(ctx)
	if err != nil {
		return err
	}
	cluster, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	cases := patchCases(policy, result)
	// The first namespace has no webhook.
	namespaces := []string{"default"}
	for i, c := range cases {
		namespaces = append(namespaces, fmt.Sprint("case-", i))
		if c.operations != nil {
			c.encoded, _ = json.Marshal(c.operations) // they are plain data
		}
	}
	webhook := startStub(func(body []byte, request *admissionv1.AdmissionRequest) []byte {
		c := cases[slices.Index(namespaces, request.Namespace)-1]
		if c.calls.Add(1); bytes.Contains(body, []byte(sidecarImage)) {
			return nil // a second call
		}
		return c.encoded
	})
	defer webhook.Close()
	for i, c := range cases {
		if err := c.register(ctx, cluster, webhook, namespaces[i+1]); err != nil {
			return err
		}
	}

	p50, err := turns.Measure(b.turns, len(namespaces), func(i int) (float64, error) {
		if i == 0 {
			return timeCreates(ctx, cluster, namespaces[i], usualPod.pod(), b.creates, untouched)
		}
		return timeCreates(ctx, cluster, namespaces[i], usualPod.pod(), b.creates, cases[i-1].shows)
	})
	if err != nil {
		return err
	}
	header("A webhook that answers with", "operations", "bytes", "calls", "p50", "added")
	row("no webhook | | | | %.2f ms |", p50[0].Median())
	for i, c := range cases {
		row("%s | %d | %d | %.2f | %.2f ms | %.2f ms", c.name, len(c.operations), len(c.encoded),
			float64(c.calls.Load())/float64((b.turns+1)*b.creates), p50[i+1].Median(), p50[i+1].Minus(p50[0]).Median())
	}
	return nil
}

// register returns once the API server calls the webhook for the namespace.
func (c *patchCase) register(ctx context.Context, cluster *localcluster.Cluster, webhook stub, namespace string) error {
	policy := "Never"
	if c.reinvoked {
		policy = "IfNeeded"
	}
	_, err := cluster.Apply(ctx, webhook.configuration(namespace, policy, c.conditions...))
	if err := errors.Join(err, cluster.CreateNamespace(ctx, namespace, nil)); err != nil {
		return err
	}
	return waitFor(ctx, func() error {
		_, err := dryRun(ctx, cluster, namespace, usualPod.pod())
		if c.calls.Swap(0) == 0 {
			return errors.Join(err, errors.New("the API server did not call the webhook"))
		}
		return err
	})
}
