package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/hack/internal/turns"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// installation is a cluster with the chart, the plain template and one replica.
type installation struct {
	*localcluster.Cluster
	webhook  *localcluster.Webhook
	endpoint endpoint
}

// withCluster runs prepare before the webhook first starts, when nothing validates templates yet.
func withCluster(ctx context.Context, apiServerArgs []string, prepare func(*localcluster.Cluster) error, use func(installation) error) (err error) {
	cluster, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true, APIServerArgs: apiServerArgs})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := cluster.InstallChart(ctx, localcluster.Values{}); err != nil {
		return err
	}
	if _, err := cluster.Apply(ctx, plainTemplate); err != nil {
		return err
	}
	if err := prepare(cluster); err != nil {
		return err
	}
	webhook, err := cluster.StartWebhook(ctx, localcluster.WebhookOptions{})
	if err != nil {
		return err
	}
	registered, err := cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(ctx, localcluster.Release, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return use(installation{cluster, webhook, endpoint{
		name: "Undercoat", address: webhook.Address, pid: webhook.PID(), reads: true, mutates: true,
		tls: trusting(registered.Webhooks[0].ClientConfig.CABundle, localcluster.Release+"."+localcluster.Namespace+".svc"),
	}})
}

// create has two control planes, so that what the API server spends on deciding whether to call
// Undercoat counts against Undercoat.
func (b *bench) create(ctx context.Context) (err error) {
	args := []string{"--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true"}
	other, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true, APIServerArgs: args})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, other.Stop()) }()
	_, err = other.Apply(ctx, admissionPolicy)
	if err := errors.Join(err, other.CreateNamespace(ctx, policyNamespace, nil)); err != nil {
		return err
	}
	return withCluster(ctx, args, func(*localcluster.Cluster) error { return nil }, func(in installation) error {
		return b.compareCreates(ctx, in, other)
	})
}

// policyNamespace is the one that testdata/admission-policy.yaml selects.
const policyNamespace = "admission-policy"

func (b *bench) compareCreates(ctx context.Context, in installation, other *localcluster.Cluster) error {
	bystander := usualPod.pod()
	delete(bystander.Annotations, "undercoat.dev/template")
	candidates := []func(count int) (float64, error){
		func(n int) (float64, error) {
			return timeCreates(ctx, other, metav1.NamespaceDefault, bystander, n, untouched)
		},
		func(n int) (float64, error) {
			return timeCreates(ctx, in.Cluster, metav1.NamespaceDefault, usualPod.pod(), n, followsPolicy)
		},
		func(n int) (float64, error) {
			return timeCreates(ctx, other, policyNamespace, bystander, n, followsPolicy)
		},
		func(n int) (float64, error) {
			return timeCreates(ctx, in.Cluster, metav1.NamespaceDefault, bystander, n, untouched)
		},
	}
	for _, create := range candidates {
		err := waitFor(ctx, func() error {
			_, err := create(1)
			return err
		})
		if err != nil {
			return err
		}
	}
	operations, _, verifyErr := in.endpoint.verify(b.reviews[usualPod])
	before, err := in.calls()
	if err := errors.Join(verifyErr, err); err != nil {
		return err
	}
	p50, err := turns.Measure(b.turns, len(candidates), func(i int) (float64, error) { return candidates[i](b.creates) })
	after, callsErr := in.calls()
	if err := errors.Join(err, callsErr); err != nil {
		return err
	}
	ours, theirs := p50[1].Minus(p50[0]), p50[2].Minus(p50[0])
	header("A dry-run create", "p50", "added", "webhook calls", "operations in the first patch", "× the policy", "target")
	row("no policy | %.2f ms | | | | |", p50[0].Median())
	row("Undercoat, a Pod that names no template | %.2f ms | %.2f ms | | | |", p50[3].Median(), p50[3].Minus(p50[0]).Median())
	row("Undercoat | %.2f ms | %.2f ms | %.2f | %d | %.2f | %s", p50[1].Median(), ours.Median(),
		(after-before)/float64((b.turns+1)*b.creates), len(operations), ours.Over(theirs), atMost(ours.Over(theirs), 0.55))
	row("MutatingAdmissionPolicy | %.2f ms | %.2f ms | | | 1.00 |", p50[2].Median(), theirs.Median())
	return nil
}

// timeCreates returns the median milliseconds of creates by one client.
func timeCreates(ctx context.Context, cluster *localcluster.Cluster, namespace string, pod *corev1.Pod, count int, right func(*corev1.Pod) bool) (float64, error) {
	samples := make(turns.Series, count)
	for i := range samples {
		pod.Name = fmt.Sprint("orders-", serial.Add(1))
		began := time.Now()
		created, err := dryRun(ctx, cluster, namespace, pod)
		samples[i] = milliseconds(time.Since(began))
		if err != nil {
			return 0, err
		}
		if !right(created) {
			return 0, fmt.Errorf("a Pod in %s came out wrong", namespace)
		}
	}
	return samples.Median(), nil
}

// metrics returns the text of the webhook's /metrics.
func (in installation) metrics() (string, error) {
	response, err := http.Get("http://" + in.webhook.MetricsAddress + "/metrics")
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(response.Body)
	return string(text), errors.Join(err, response.Body.Close())
}

// calls returns how many requests the webhook has counted.
func (in installation) calls() (float64, error) {
	metrics, err := in.metrics()
	if err != nil {
		return 0, err
	}
	total := 0.0
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, "undercoat_requests_total{") {
			count, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			if err != nil {
				return 0, err
			}
			total += count
		}
	}
	return total, nil
}
