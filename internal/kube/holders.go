package kube

import (
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Pod is the kind that a template targets unless it says otherwise.
var Pod = runtimeschema.GroupKind{Kind: "Pod"}

// Holder is a kind with a pod template inside.
type Holder struct {
	Group, Kind, Resource string
	Path                  []string
}

// Sandboxes are the kinds on which a Pod template may be named.
var Sandboxes = []Holder{
	{"agents.x-k8s.io", "Sandbox", "sandboxes", []string{"spec", "podTemplate"}},
	{"extensions.agents.x-k8s.io", "SandboxTemplate", "sandboxtemplates", []string{"spec", "podTemplate"}},
	{"sandbox.opensandbox.io", "BatchSandbox", "batchsandboxes", []string{"spec", "template"}},
	{"sandbox.opensandbox.io", "Pool", "pools", []string{"spec", "template"}},
}

// TakesPodsFromPool reports whether a sandbox gets Pods that a pool has made, and so makes none from
// its own pod template, even if it has one.
func TakesPodsFromPool(sandbox *jsontree.Node) bool {
	return KindOf(sandbox).GroupKind() == BatchSandbox && sandbox.At("spec", "poolRef").Text() != ""
}

// FollowsSandboxTemplate reports whether a sandbox was made of a SandboxTemplate, by a claim or by a warm
// pool. A claim keeps resetting the metadata of its pod template to the SandboxTemplate's.
func FollowsSandboxTemplate(sandbox *jsontree.Node) bool {
	owner, _ := ControllerOf(sandbox)
	return owner.Group == "extensions.agents.x-k8s.io"
}

// KeepsPodsOnMetadataEdits reports whether a sandbox kind is known to replace no Pod when only the
// metadata of its pod template changes. OpenSandbox's Pool does replace them.
func KeepsPodsOnMetadataEdits(kind runtimeschema.GroupKind) bool {
	return kind.Kind != "Pool" && slices.ContainsFunc(Sandboxes, func(known Holder) bool { return known.Group == kind.Group && known.Kind == kind.Kind })
}

// Workloads are the built-in kinds that make Pods.
var Workloads = []Holder{
	{"", "ReplicationController", "replicationcontrollers", []string{"spec", "template"}},
	{"apps", "DaemonSet", "daemonsets", []string{"spec", "template"}},
	{"apps", "Deployment", "deployments", []string{"spec", "template"}},
	{"apps", "ReplicaSet", "replicasets", []string{"spec", "template"}},
	{"apps", "StatefulSet", "statefulsets", []string{"spec", "template"}},
	{"batch", "CronJob", "cronjobs", []string{"spec", "jobTemplate", "spec", "template"}},
	{"batch", "Job", "jobs", []string{"spec", "template"}},
}

// WorkloadOf returns the row of [Workloads] for a kind.
func WorkloadOf(kind runtimeschema.GroupKind) (Holder, bool) {
	for _, workload := range Workloads {
		if workload.Group == kind.Group && workload.Kind == kind.Kind {
			return workload, true
		}
	}
	return Holder{}, false
}

// EditPodTemplates replaces each pod template inside an object with edit's result.
// The path has "*" for a list's items.
func EditPodTemplates(object *jsontree.Node, edit func(path []string, template *jsontree.Node) *jsontree.Node) *jsontree.Node {
	var walk func(path []string, value *jsontree.Node) *jsontree.Node
	walk = func(path []string, value *jsontree.Node) *jsontree.Node {
		path = slices.Clip(path)
		switch {
		case len(path) == 1 && (path[0] == "metadata" || path[0] == "status"):
			return value
		case len(path) > 0 && holdsContainers(value.Get("spec")):
			return edit(path, value)
		case value.Kind() == jsontree.Array:
			return value.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return walk(append(path, Star), item) })
		}
		return value.MapMembers(func(key string, child *jsontree.Node) *jsontree.Node { return walk(append(path, key), child) })
	}
	return walk(nil, object)
}

// ControllerOf returns the kind of the object's controller, if it has one.
func ControllerOf(object *jsontree.Node) (runtimeschema.GroupKind, bool) {
	for _, owner := range object.At("metadata", "ownerReferences").Items() {
		if owner.Get("controller").IsTrue() {
			return KindOf(owner).GroupKind(), true
		}
	}
	return runtimeschema.GroupKind{}, false
}

// KindOf reads apiVersion and kind.
func KindOf(object *jsontree.Node) runtimeschema.GroupVersionKind {
	return runtimeschema.FromAPIVersionAndKind(object.Get("apiVersion").Text(), object.Get("kind").Text())
}

// MirrorAnnotation marks the copy that a kubelet stores of a static Pod.
const MirrorAnnotation = "kubernetes.io/config.mirror"

// LastAppliedAnnotation is where kubectl apply keeps the object as its author wrote it.
const LastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"

var containerLists = []string{"initContainers", "containers"}

// EditContainers replaces each init container and container of a pod spec with edit's result.
func EditContainers(spec *jsontree.Node, edit func(list string, container *jsontree.Node) *jsontree.Node) *jsontree.Node {
	for _, list := range containerLists {
		spec = spec.With(list, spec.Get(list).MapItems(func(_ int, container *jsontree.Node) *jsontree.Node { return edit(list, container) }))
	}
	return spec
}

// ClaimedVolumes returns the volumes that a spec's volumeClaimTemplates will give its Pods.
func ClaimedVolumes(spec *jsontree.Node) []string {
	var names []string
	for _, claim := range spec.Get("volumeClaimTemplates").Items() {
		names = append(names, claim.At("metadata", "name").Text())
	}
	return names
}
