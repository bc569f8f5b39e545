package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/hack/internal/turns"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	templatesPath = "/apis/undercoat.dev/v1alpha1/clusterbasetemplates"
	// growthSlack allows for where the garbage collector happens to stand.
	growthSlack = 1.1

	widgetTemplate = `
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: widget}
spec:
  target: {group: example.com, kind: Widget0}
  template: {spec: {part0: {setting0: chosen}}}
`
)

func (b *bench) memory(ctx context.Context) error {
	header("Case", "measured", "target")
	err := withCluster(ctx, nil, func(*localcluster.Cluster) error { return nil }, func(in installation) error {
		return b.peakUnderLoad(ctx, in, "peak RSS under load, in a cluster", 64)
	})
	if err != nil {
		return err
	}
	err = withCluster(ctx, nil, func(cluster *localcluster.Cluster) error { return b.crowd(ctx, cluster) },
		func(in installation) error { return b.measureCrowded(ctx, in) })
	if err != nil {
		return err
	}
	if err := b.fileEdits(ctx); err != nil {
		return err
	}
	return b.growth(ctx)
}

// peakUnderLoad reports the highest RSS from the start until the end of several turns.
func (b *bench) peakUnderLoad(ctx context.Context, in installation, name string, limit float64) error {
	for _, pod := range []shape{usualPod, largePod} {
		if _, err := in.endpoint.cost(ctx, b.reviews[pod], time.Duration(b.turns)*b.turn); err != nil {
			return err
		}
	}
	peak, err := peakMiB(in.endpoint.pid)
	if err == nil {
		row("%s | %.1f MiB | %s", name, peak, atMost(peak, limit))
	}
	return err
}

func (b *bench) crowd(ctx context.Context, cluster *localcluster.Cluster) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	create := func(path string, count int, object func(int) string) {
		for i := range count {
			group.Go(func() error {
				return cluster.Client.Discovery().RESTClient().Post().AbsPath(path).
					SetHeader("Content-Type", "application/yaml").Body([]byte(object(i))).Do(ctx).Error()
			})
		}
	}
	create(templatesPath, b.templates, bystanderTemplate)
	create("/api/v1/namespaces", b.namespaces, func(i int) string {
		return fmt.Sprintf(`{"metadata": {"name": "tenant-%d", "labels": {"team": "team-%d", "stage": "live"}}}`, i, i%b.templates)
	})
	create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", b.crds, largeCRD)
	return group.Wait()
}

// largeCRD is about 300 KB: 1,000 fields, each with a description.
func largeCRD(i int) string {
	object := func(prefix string, count int, schema string) string {
		properties := make([]string, count)
		for n := range properties {
			properties[n] = fmt.Sprintf(`"%s%d": %s`, prefix, n, schema)
		}
		return `{"type": "object", "properties": {` + strings.Join(properties, ",") + "}}"
	}
	field := fmt.Sprintf(`{"type": "string", "description": %q}`, strings.Repeat("What this setting does. ", 10))
	return fmt.Sprintf(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": {"name": "widget%[1]ds.example.com"},
		"spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget%[1]d", "plural": "widget%[1]ds"},
		"versions": [{"name": "v1", "served": true, "storage": true,
		"schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": %[2]s}}}}]}}`,
		i, object("part", 40, object("setting", 25, field)))
}

func (b *bench) measureCrowded(ctx context.Context, in installation) error {
	if err := in.checkTeams(ctx, b.templates); err != nil {
		return err
	}
	name := fmt.Sprintf("with %d templates, %d namespaces and %d CRDs", b.templates, b.namespaces, b.crds)
	if err := b.peakUnderLoad(ctx, in, name, 128); err != nil {
		return err
	}
	if _, err := in.Apply(ctx, widgetTemplate); err != nil {
		return err
	}
	if _, err := in.Kubectl(ctx, "wait", "--for=condition=Ready", "--timeout=2m", "clusterbasetemplate/widget"); err != nil {
		return err
	}
	if err := b.peakUnderLoad(ctx, in, "and with one CRD targeted", 128); err != nil {
		return err
	}
	delays, err := turns.Measure(b.edits, 1, func(int) (float64, error) { return in.timeEdit(ctx) })
	if err != nil {
		return err
	}
	if err := b.peakUnderLoad(ctx, in, fmt.Sprintf("and after %d edits", b.edits+1), 128); err != nil {
		return err
	}
	row("there, from an edit until it is in force | %.0f ms | %s", delays[0].Median(), atMost(delays[0].Median(), 1000))
	return nil
}

// checkTeams waits until every template is Ready, and shows that the first applies to its own Pods.
func (in installation) checkTeams(ctx context.Context, teams int) error {
	err := waitFor(ctx, func() error {
		time.Sleep(time.Second) // the list is long
		list, err := in.Kubectl(ctx, "get", "clusterbasetemplates", "-o", `jsonpath={..conditions[?(@.type=="Ready")].status}`)
		if ready := strings.Count(list, "True"); err != nil || ready <= teams {
			return errors.Join(err, fmt.Errorf("only %d templates are Ready", ready))
		}
		return nil
	})
	pod := usualPod.pod()
	pod.Labels["team"] = "team-0"
	created, createErr := dryRun(ctx, in.Cluster, metav1.NamespaceDefault, pod)
	if err = errors.Join(err, createErr); err == nil && created.Spec.Containers[0].Env[0].Name != "TEAM" {
		return errors.New("a team's template does not apply to its Pod")
	}
	return err
}

func (b *bench) growth(ctx context.Context) error {
	s := &servers{bench: b}
	defer s.stop()
	// Computed values and a condition bring in everything that is pooled or kept.
	condition := `  match: {conditions: [{name: named, expression: "has(object.metadata.name)"}]}` + "\n"
	undercoat, err := s.undercoat(ctx, computedTemplate(mixedValues, 1)+condition)
	if err != nil {
		return err
	}
	var resident [2]float64
	early := b.requests / 10
	for i, count := range []int{early, b.requests - early} {
		if _, _, err := undercoat.load(ctx, b.reviews[smallPod], func(sent int) bool { return sent < count }); err != nil {
			return err
		}
		if resident[i], err = residentMiB(undercoat.pid); err != nil {
			return err
		}
	}
	row("standalone, after %d requests for a Pod of one container | %.1f MiB |", early, resident[0])
	row("after %d | %.1f MiB | %s", b.requests, resident[1], atMost(resident[1], resident[0]*growthSlack))
	return nil
}
