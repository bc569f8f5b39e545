package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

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
		return b.residentUnderLoad(ctx, in, "RSS under load, in a cluster", 64)
	})
	if err != nil {
		return err
	}
	err = withCluster(ctx, nil, func(cluster *localcluster.Cluster) error { return b.crowd(ctx, cluster) },
		func(in installation) error { return b.measureCrowded(ctx, in) })
	if err != nil {
		return err
	}
	return b.growth(ctx)
}

// residentUnderLoad reports the highest RSS at the ends of several turns.
func (b *bench) residentUnderLoad(ctx context.Context, in installation, name string, limit float64) error {
	highest := 0.0
	for range b.turns {
		_, loadErr := in.endpoint.cost(ctx, b.reviews[usualPod], b.turn)
		resident, err := residentMiB(in.endpoint.pid)
		if err := errors.Join(loadErr, err); err != nil {
			return err
		}
		highest = max(highest, resident)
	}
	row("%s | %.1f MiB | %s", name, highest, atMost(highest, limit))
	return nil
}

func (b *bench) crowd(ctx context.Context, cluster *localcluster.Cluster) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	create := func(path string, count int, object func(int) string) {
		for i := range count {
			group.Go(func() error {
				return cluster.Client.Discovery().RESTClient().Post().AbsPath(path).
					SetHeader("Content-Type", "application/json").Body([]byte(object(i))).Do(ctx).Error()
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
	name := fmt.Sprintf("with %d templates, %d namespaces and %d CRDs", b.templates, b.namespaces, b.crds)
	if err := b.residentUnderLoad(ctx, in, name, 128); err != nil {
		return err
	}
	if _, err := in.Apply(ctx, widgetTemplate); err != nil {
		return err
	}
	if _, err := in.Kubectl(ctx, "wait", "--for=condition=Ready", "--timeout=2m", "clusterbasetemplate/widget"); err != nil {
		return err
	}
	if err := b.residentUnderLoad(ctx, in, "and with one CRD targeted", 128); err != nil {
		return err
	}
	delays, err := inTurns(b.turns, 1, func(int) (float64, error) { return in.timeEdit(ctx) })
	if err != nil {
		return err
	}
	row("there, from an edit until it is in force | %.0f ms | %s", delays[0], atMost(delays[0], 1000))
	return nil
}

// timeEdit returns the milliseconds from sending an edit until a created Pod shows it.
func (in installation) timeEdit(ctx context.Context) (float64, error) {
	edit, pod := fmt.Sprint(serial.Add(1)), usualPod.pod()
	began := time.Now()
	err := in.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(templatesPath, "standard").
		Body(fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"labels": {"edit": %q}}}}}`, edit)).Do(ctx).Error()
	if err != nil {
		return 0, err
	}
	err = waitFor(ctx, func() error {
		created, err := dryRun(ctx, in.Cluster, metav1.NamespaceDefault, pod)
		if err == nil && created.Labels["edit"] != edit {
			return errors.New("the edit is not in force")
		}
		return err
	})
	return milliseconds(time.Since(began)), err
}

func (b *bench) growth(ctx context.Context) error {
	s := &servers{bench: b}
	defer s.stop()
	undercoat, err := s.undercoat(ctx, plainTemplate)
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
