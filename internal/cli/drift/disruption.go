package drift

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// A fix never deletes or restarts anything, and that includes what a kubelet or a controller does in
// answer to a patch. This file says which changes they answer in that way.

// keepTheirPods are the kinds whose pod template is read only when a further Pod is made.
var keepTheirPods = []schema.GroupKind{
	{Group: "apps", Kind: "ReplicaSet"}, {Kind: "ReplicationController"}, {Kind: "PodTemplate"}, jobKind, cronJobKind,
}

// stopsContainers reports whether a change can end or restart the containers of a Pod or a Job. A
// deadline counts from the object's start, so a new one may have passed already.
func stopsContainers(stored, after *jsontree.Node) bool {
	changes := func(field string) bool { return !jsontree.Equal(stored.At("spec", field), after.At("spec", field)) }
	switch kube.KindOf(stored).GroupKind() {
	case kube.Pod:
		// The image is all of a container that a patch can change.
		return changes("activeDeadlineSeconds") || changes("containers") || changes("initContainers")
	case jobKind:
		return changes("activeDeadlineSeconds") || changes("parallelism")
	}
	return false
}

// startsRollout reports whether a change makes the object's controller replace its Pods. A custom
// kind with a pod template is taken to do so, unless it is a sandbox.
func (c *comparer) startsRollout(stored, after *jsontree.Node) bool {
	kind := kube.KindOf(stored).GroupKind()
	if slices.Contains(keepTheirPods, kind) || slices.Contains(c.catalog.SandboxKinds(), kind) {
		return false
	}
	hasNoPods := stored.At("spec", "replicas").String() == "0"
	waitsForDeletion := stored.At("spec", "updateStrategy", "type").Text() == "OnDelete"
	if slices.Contains(restartable, kind) && (hasNoPods || waitsForDeletion) {
		return false
	}
	return !slices.EqualFunc(podTemplatesOf(stored), podTemplatesOf(after), jsontree.Equal)
}

// restartsPods reports whether a change starts a rollout that has something to restart.
func (c *comparer) restartsPods(ctx context.Context, stored, after *jsontree.Node) bool {
	return c.startsRollout(stored, after) && c.mayHavePodsOnNodes(ctx, stored)
}

// mayHavePodsOnNodes is false only for a built-in workload whose Pods all still wait for a node, as
// they do when a template gave them a node selector that fits none.
func (c *comparer) mayHavePodsOnNodes(ctx context.Context, workload *jsontree.Node) bool {
	if c.pods == nil || !slices.Contains(restartable, kube.KindOf(workload).GroupKind()) {
		return true
	}
	var written metav1.LabelSelector
	if err := json.Unmarshal(workload.At("spec", "selector").Append(nil), &written); err != nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return true
	}
	placed, err := c.pods.Namespace(workload.At("metadata", "namespace").Text()).
		List(ctx, metav1.ListOptions{LabelSelector: selector.String(), FieldSelector: "spec.nodeName!=", Limit: 1})
	return err != nil || len(placed.Items) > 0
}

func podTemplatesOf(object *jsontree.Node) (found []*jsontree.Node) {
	kube.EditPodTemplates(object, func(_ []string, template *jsontree.Node) *jsontree.Node {
		found = append(found, template)
		return template
	})
	return found
}
