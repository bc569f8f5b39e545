package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/hack/internal/turns"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// noise is one way in which a tenant keeps Undercoat at work.
type noise struct {
	name, namespace string
	// templates are the tenant's, and names is what its Pods have in their annotation.
	templates, names    string
	containers, clients int
	// refusal is in the error that its Pods get, and empty if they are created.
	refusal string
}

func noises() []noise {
	const header = "---\napiVersion: undercoat.dev/v1alpha1\nkind: BaseTemplate\n"
	var hundred strings.Builder
	for i := range 100 {
		var env []string
		for j := range 10 {
			env = append(env, fmt.Sprintf("{name: V%d_%d, value: v}", i, j))
		}
		fmt.Fprintf(&hundred, header+`metadata: {name: t%d}
spec: {mode: %s, match: {}, template: {spec: {containers: [{name: "*", env: [%s]}]}}}
`, i, []string{"Apply", "Audit"}[i%2], strings.Join(env, ", "))
	}
	return []noise{
		{name: "a costly condition", namespace: "condition", containers: 1, clients: 24, refusal: "over the budget", templates: header + `metadata: {name: costly}
spec: {match: {conditions: [{name: long, expression: "lists.range(100000).all(n, n >= 0)"}]}, template: {metadata: {labels: {a: b}}}}`},
		{name: "100 templates, half in Audit mode", namespace: "hundred", containers: 10, clients: 24, templates: hundred.String()},
		{name: "a misspelt name", namespace: "misspelt", containers: 1, clients: 300, names: "no-such-template", refusal: "does not exist"},
		{name: "for comparison, Pods that are not sent to Undercoat", namespace: "unsent", containers: 1, clients: 24},
	}
}

// neighbour times one tenant's creates while another keeps many in flight. Each is a user of its own,
// as the API server's priority and fairness would see them.
func (b *bench) neighbour(ctx context.Context) error {
	return withCluster(ctx, nil, func(*localcluster.Cluster) error { return nil }, func(in installation) error {
		quiet, err := newTenant(ctx, in.Cluster, "quiet")
		if err != nil {
			return err
		}
		if err := waitFor(ctx, func() error { return quiet.createUsual(ctx) }); err != nil {
			return err
		}
		header("The noisy tenant has", "in flight", "answered a second", "the other's p50 before", "p50", "slowest", "refused", "× before", "target")
		for _, n := range noises() {
			if err := b.measureNoise(ctx, in.Cluster, quiet, n); err != nil {
				return fmt.Errorf("%s: %w", n.name, err)
			}
		}
		return nil
	})
}

func (b *bench) measureNoise(ctx context.Context, cluster *localcluster.Cluster, quiet tenant, n noise) error {
	noisy, err := newTenant(ctx, cluster, n.namespace)
	if err != nil {
		return err
	}
	if n.templates != "" {
		if _, err := cluster.Apply(ctx, n.templates, "--namespace", n.namespace); err != nil {
			return err
		}
	}
	if err := waitFor(ctx, func() error { return n.check(ctx, noisy) }); err != nil {
		return err
	}
	before, refusedBefore := quiet.timeUsual(ctx, b.noiseTime/4)
	if refusedBefore > 0 {
		return errors.New("a Pod was refused before the noise began")
	}

	loud, stop := context.WithCancel(ctx)
	var clients sync.WaitGroup
	var answered atomic.Int64
	for range n.clients {
		clients.Go(func() {
			for loud.Err() == nil {
				if n.check(ctx, noisy) == nil {
					answered.Add(1)
				}
			}
		})
	}
	time.Sleep(b.noiseTime / 8) // The API server's queues fill.
	answered.Store(0)
	began := time.Now()
	during, refused := quiet.timeUsual(ctx, b.noiseTime)
	rate := float64(answered.Load()) / time.Since(began).Seconds()
	stop()
	clients.Wait()

	ratio := during.Median() / before.Median()
	target := atMost(ratio, 5)
	if n.templates == "" && n.names == "" {
		target = ""
	} else if refused > 0 {
		target = "none refused: **missed**"
	}
	row("%s | %d | %.0f | %.1f ms | %.1f ms | %.0f ms | %d of %d | %.1f | %s",
		n.name, n.clients, rate, before.Median(), during.Median(), slices.Max(during), refused, len(during), ratio, target)
	return ctx.Err()
}

// check creates one of the noisy Pods, and returns an error unless it gets the answer that it should.
func (n noise) check(ctx context.Context, noisy tenant) error {
	pod := &corev1.Pod{}
	if n.names != "" {
		pod.Annotations = map[string]string{"undercoat.dev/template": n.names}
	}
	for i := range n.containers {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: fmt.Sprint("c", i), Image: "app:1"})
	}
	created, err := noisy.create(ctx, pod)
	switch {
	case n.refusal != "" && err != nil && strings.Contains(err.Error(), n.refusal):
		return nil
	case err != nil:
		return err
	case n.refusal != "" || n.templates != "" && len(created.Spec.Containers[0].Env) != 500:
		return errors.New("the tenant's templates are not in force")
	}
	return nil
}

// tenant is a user with all rights in the namespace of the same name.
type tenant struct {
	name   string
	client kubernetes.Interface
}

func newTenant(ctx context.Context, cluster *localcluster.Cluster, name string) (tenant, error) {
	if err := cluster.CreateNamespace(ctx, name, nil); err != nil {
		return tenant{}, err
	}
	if _, err := cluster.Kubectl(ctx, "create", "rolebinding", name, "--namespace", name, "--clusterrole=cluster-admin", "--user", name); err != nil {
		return tenant{}, err
	}
	config := cluster.ConfigAs(name)
	config.WarningHandler = rest.NoWarnings{}
	client, err := kubernetes.NewForConfig(config)
	return tenant{name: name, client: client}, err
}

func (t tenant) create(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	pod.Namespace, pod.Name = t.name, fmt.Sprint("orders-", serial.Add(1))
	return t.client.CoreV1().Pods(t.name).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
}

func (t tenant) createUsual(ctx context.Context) error {
	created, err := t.create(ctx, usualPod.pod())
	if err == nil && !followsPolicy(created) {
		return errors.New("a Pod came out wrong")
	}
	return err
}

// timeUsual creates Pods one by one for this long, and returns the milliseconds of each.
func (t tenant) timeUsual(ctx context.Context, duration time.Duration) (samples turns.Series, refused int) {
	for end := time.Now().Add(duration); len(samples) == 0 || time.Now().Before(end) && ctx.Err() == nil; {
		began := time.Now()
		if t.createUsual(ctx) != nil {
			refused++
		}
		samples = append(samples, milliseconds(time.Since(began)))
	}
	return samples, refused
}
