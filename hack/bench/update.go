package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/hack/internal/turns"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// update has two control planes, as create does. An update of a Pod without a template is never
// sent, so all that it gains is the API server's work on the match conditions.
func (b *bench) update(ctx context.Context) (err error) {
	other, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, other.Stop()) }()
	return withCluster(ctx, nil, func(*localcluster.Cluster) error { return nil }, func(in installation) error {
		return b.compareUpdates(ctx, in, other)
	})
}

func (b *bench) compareUpdates(ctx context.Context, in installation, other *localcluster.Cluster) error {
	bystander, templated := usualPod.pod(), usualPod.pod()
	bystander.Name, templated.Name = "bystander", "templated"
	delete(bystander.Annotations, "undercoat.dev/template")
	err := waitFor(ctx, func() error {
		_, err := timeCreates(ctx, in.Cluster, metav1.NamespaceDefault, usualPod.pod(), 1, followsPolicy)
		return err
	})
	if err != nil {
		return err
	}
	candidates := []struct {
		name    string
		cluster *localcluster.Cluster
		pod     *corev1.Pod
		// calls is how often each update must reach the webhook.
		calls int
	}{
		{"without Undercoat", other, bystander, 0},
		{"Undercoat, a Pod without a template", in.Cluster, bystander, 0},
		{"Undercoat, a Pod with a template", in.Cluster, templated, 1},
	}
	for _, c := range candidates {
		if _, err := c.cluster.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, c.pod, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	p50, err := turns.Measure(b.turns, len(candidates), func(i int) (float64, error) {
		c := candidates[i]
		before, beforeErr := in.calls()
		median, err := timeUpdates(ctx, c.cluster, c.pod.Name, b.creates)
		after, afterErr := in.calls()
		if err := errors.Join(beforeErr, err, afterErr); err != nil {
			return 0, err
		}
		if calls := int(after - before); calls != c.calls*b.creates {
			return 0, fmt.Errorf("%s: %d webhook calls for %d updates", c.name, calls, b.creates)
		}
		return median, nil
	})
	if err != nil {
		return err
	}
	header("A dry-run patch of a label", "p50", "added", "webhook calls")
	for i, c := range candidates {
		row("%s | %.2f ms | %.2f ms | %d", c.name, p50[i].Median(), p50[i].Minus(p50[0]).Median(), c.calls)
	}
	return nil
}

// timeUpdates returns the median milliseconds of updates by one client.
func timeUpdates(ctx context.Context, cluster *localcluster.Cluster, name string, count int) (float64, error) {
	pods := cluster.Client.CoreV1().Pods(metav1.NamespaceDefault)
	samples := make(turns.Series, count)
	for i := range samples {
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {"turn": "%d"}}}`, serial.Add(1))
		began := time.Now()
		if _, err := pods.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
			return 0, err
		}
		samples[i] = milliseconds(time.Since(began))
	}
	return samples.Median(), nil
}
