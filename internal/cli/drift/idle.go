package drift

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// A workload is idle if it has no Pod at the moment, like a Deployment at zero, a CronJob between runs or
// a suspended sandbox. Its next Pod will get the templates, so an audit tries them on that Pod.

var replicaSetKind = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}

// withWorkloads adds the built-in workloads to some kinds, so that each comes after the kinds that it controls.
func withWorkloads(kinds []schema.GroupKind) []schema.GroupKind {
	all := []schema.GroupKind{kube.Pod, replicaSetKind, jobKind}
	for _, workload := range kube.Workloads {
		kinds = append(slices.Clip(kinds), schema.GroupKind{Group: workload.Group, Kind: workload.Kind})
	}
	for _, kind := range kinds {
		if !slices.Contains(all, kind) {
			all = append(all, kind)
		}
	}
	return all
}

// idleWorkloads tells which workloads are idle. It must see the kinds in the order of [withWorkloads].
type idleWorkloads struct {
	// withPods holds the UIDs of the objects that have a Pod beneath them.
	withPods sets.Set[string]
}

// see takes note of a stored object, and returns the pod template of one that is an idle workload.
func (w *idleWorkloads) see(stored *jsontree.Node) (podTemplate *jsontree.Node) {
	kind := kube.KindOf(stored).GroupKind()
	if kind == kube.Pod || w.withPods.Has(stored.At("metadata", "uid").Text()) {
		for _, reference := range stored.At("metadata", "ownerReferences").Items() {
			if reference.Get("controller").IsTrue() {
				w.withPods.Insert(strings.Clone(reference.TextOf("uid")))
			}
		}
		return nil
	}
	_, isControlled := kube.ControllerOf(stored)
	switch workload, isBuiltIn := kube.WorkloadOf(kind); {
	case kind == replicaSetKind && isControlled:
		// It is most likely a past revision, and its Deployment has the current one.
		return nil
	case isBuiltIn:
		return stored.At(workload.Path...)
	case kind == sandboxKind, kind == poolKind, kind == batchSandboxKind && !kube.TakesPodsFromPool(stored):
		return stored.At(podTemplateAt(kind)...)
	}
	return nil
}

// nextPodOf returns the Pod that a workload's controller would send.
func (c *comparer) nextPodOf(workload, podTemplate *jsontree.Node) *jsontree.Node {
	pod := kube.PodMakerOf(workload).Pod(podTemplate).WithAt([]string{"metadata", "namespace"}, workload.At("metadata", "namespace"))
	// The engine takes an edited node for a template's work.
	return jsontree.MustParse(kube.WithDefaults(pod, c.catalog.Shape(pod)).String())
}

// forPodsOf returns a comparer for a workload's next Pod, whose owner reference leads to no stored object.
func (c *comparer) forPodsOf(workload *jsontree.Node) *comparer {
	if c == nil || c.lookUpOwner == nil {
		return c
	}
	kind, metadata := kube.KindOf(workload), workload.Get("metadata")
	owner := templates.Owner{
		Namespace: metadata.TextOf("namespace"), Group: kind.Group, Kind: kind.Kind, Name: metadata.TextOf("name"), UID: metadata.TextOf("uid"),
		Revision: workload.At("status", "updateRevision").Text(),
	}
	forPods := *c
	forPods.lookUpOwner = func(ctx context.Context, _ templates.Owner) ([]byte, error) { return c.lookUpOwner(ctx, owner) }
	return &forPods
}
