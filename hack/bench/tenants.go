package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/hack/internal/turns"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	templatesPerTenant = 10
	// editsPerTurn is enough that the CPU time of a turn stands out from that of an idle replica.
	editsPerTurn = 10
	// statusTime allows for the leader's first status of every template.
	statusTime = 20 * time.Minute

	commonParent = `{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: common}, spec: {}}`
	// labelPolicy answers the label NAME with another.
	labelPolicy = `{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: NAME},
 spec: {match: {objectSelector: {matchLabels: {NAME: asked}}}, template: {metadata: {labels: {answered: NAME}}}}}`
)

func tenantPath(tenant int) string {
	return fmt.Sprintf("/apis/undercoat.dev/v1alpha1/namespaces/tenant-%d/basetemplates", tenant)
}

// tenantTemplate is the plain one with a variable of its own, over the common parent. Each tenant's
// first is a policy, with a condition that no other has.
func tenantTemplate(tenant, number int) string {
	text := strings.NewReplacer(
		"ClusterBaseTemplate", "BaseTemplate", "{name: standard}", fmt.Sprintf("{name: t%d}", number),
		"env: [", fmt.Sprintf("env: [{name: TEAM, value: team-%d-%d}, ", tenant, number),
	).Replace(plainTemplate) + "  extends: [common]\n"
	if number == 0 {
		text += fmt.Sprintf(`  match: {conditions: [{name: own-image, expression: "object.spec.containers[0].image != 'other-%d'"}]}`+"\n", tenant)
	}
	return text
}

// tenants measures one replica, which is also the leader, in a cluster whose templates were there before it.
func (b *bench) tenants(ctx context.Context) error {
	var began time.Time
	prepare := func(cluster *localcluster.Cluster) error {
		err := b.storeTenants(ctx, cluster)
		began = time.Now()
		return err
	}
	return withCluster(ctx, nil, prepare, func(in installation) error {
		served := time.Since(began).Seconds()
		header(fmt.Sprintf("%d namespaces of %d templates", b.tenantCount, templatesPerTenant), "measured", "target")
		row("from the start until the API server calls the replica | %.1f s | %s", served, atMost(served, 10))
		return b.measureTenants(ctx, in)
	})
}

func (b *bench) storeTenants(ctx context.Context, cluster *localcluster.Cluster) error {
	if _, err := cluster.Apply(ctx, commonParent); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for tenant := range b.tenantCount {
		group.Go(func() error {
			err := post(ctx, cluster, "/api/v1/namespaces", fmt.Sprintf("{metadata: {name: tenant-%d}}", tenant))
			for number := 0; number < templatesPerTenant && err == nil; number++ {
				err = post(ctx, cluster, tenantPath(tenant), tenantTemplate(tenant, number))
			}
			return err
		})
	}
	return group.Wait()
}

func post(ctx context.Context, cluster *localcluster.Cluster, path, object string) error {
	// Text that starts with a brace would be read as JSON.
	return cluster.Client.Discovery().RESTClient().Post().AbsPath(path).
		SetHeader("Content-Type", "application/yaml").Body([]byte("---\n" + object)).Do(ctx).Error()
}

func (b *bench) measureTenants(ctx context.Context, in installation) error {
	for tenant := range b.tenantCount {
		if err := in.awaitStatuses(ctx, tenant); err != nil {
			return err
		}
	}
	heap, err := in.liveHeapMiB()
	if err != nil {
		return err
	}
	row("live heap, once all are Ready | %.1f MiB | %s", heap, atMost(heap, 128))

	cpu, err := turns.Measure(b.edits, 1, func(int) (float64, error) { return in.costOfTenantEdits(ctx) })
	if err != nil {
		return err
	}
	row("CPU for a tenant's edit: its check, catalog and status | %.1f ms |", cpu[0].Median())

	calm, err := turns.Measure(b.edits, 1, func(int) (float64, error) { return in.timeNewPolicy(ctx) })
	if err != nil {
		return err
	}
	row("from saving a policy until it is in force | %.0f ms | %s", calm[0].Median(), atMost(calm[0].Median(), 2000))
	busy, err := turns.Measure(b.edits, 1, func(int) (float64, error) {
		if err := in.relabel(ctx, templatesPath+"/common"); err != nil {
			return 0, err
		}
		return in.timeNewPolicy(ctx)
	})
	if err != nil {
		return err
	}
	row("the same, just after an edit of the common parent | %.0f ms | %s", busy[0].Median(), atMost(busy[0].Median(), 2000))

	// The kernel keeps no peak of anonymous memory. This one also counts the program's own pages.
	peak, err := peakMiB(in.endpoint.pid)
	if err == nil {
		row("peak RSS | %.1f MiB | %s", peak, atMost(peak, 256))
	}
	return err
}

// awaitStatuses waits until each of a tenant's templates is Ready at its latest generation.
func (in installation) awaitStatuses(ctx context.Context, tenant int) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, statusTime, true, func(ctx context.Context) (bool, error) {
		var list v1alpha1.BaseTemplateList
		data, err := in.Client.Discovery().RESTClient().Get().AbsPath(tenantPath(tenant)).DoRaw(ctx)
		if err := errors.Join(err, json.Unmarshal(data, &list)); err != nil {
			return false, err
		}
		for _, template := range list.Items {
			if template.Status.ObservedGeneration != template.Generation {
				return false, nil
			}
			if ready := template.Status.Conditions[0]; ready.Status != metav1.ConditionTrue {
				return false, errors.New(ready.Message)
			}
		}
		return true, nil
	})
}

// liveHeapMiB is what the last garbage collection found in use.
func (in installation) liveHeapMiB() (float64, error) {
	metrics, err := in.metrics()
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(metrics, "\ngo_gc_heap_live_bytes ")
	var bytes float64
	if _, err := fmt.Sscan(rest, &bytes); err != nil {
		return 0, fmt.Errorf("reading go_gc_heap_live_bytes: %w", err)
	}
	return bytes / (1 << 20), nil
}

// relabel edits the template at a path.
func (in installation) relabel(ctx context.Context, path string) error {
	return in.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(path).
		Body(fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"labels": {"edit": "%d"}}}}}`, serial.Add(1))).Do(ctx).Error()
}

// costOfTenantEdits returns the replica's milliseconds of CPU for one edit.
func (in installation) costOfTenantEdits(ctx context.Context) (float64, error) {
	before, err := turns.CPUTime(in.endpoint.pid)
	for i := 0; i < editsPerTurn && err == nil; i++ {
		err = errors.Join(in.relabel(ctx, tenantPath(0)+"/t5"), in.awaitStatuses(ctx, 0))
	}
	after, afterErr := turns.CPUTime(in.endpoint.pid)
	return milliseconds(after-before) / editsPerTurn, errors.Join(err, afterErr)
}

// timeNewPolicy returns the milliseconds from sending a policy until a Pod that names no template gets it.
func (in installation) timeNewPolicy(ctx context.Context) (float64, error) {
	name, pod := fmt.Sprint("policy-", serial.Add(1)), usualPod.pod()
	delete(pod.Annotations, v1alpha1.TemplateAnnotation)
	pod.Labels[name] = "asked"
	began := time.Now()
	if err := post(ctx, in.Cluster, templatesPath, strings.ReplaceAll(labelPolicy, "NAME", name)); err != nil {
		return 0, err
	}
	err := waitFor(ctx, func() error {
		created, err := dryRun(ctx, in.Cluster, metav1.NamespaceDefault, pod)
		if err == nil && created.Labels["answered"] != name {
			return errors.New("the policy is not in force")
		}
		return err
	})
	return milliseconds(time.Since(began)), err
}
