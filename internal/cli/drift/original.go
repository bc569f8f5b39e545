package drift

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// This file works out what would be sent to the API server to create a stored object again.

// These say why an original may still have values from an old revision.
const (
	noRecord       = "the object has no managedFields, so an old revision's values look like its author's"
	onlyOwnership  = "only managedFields shows what its author wrote, which hides an old override, a replaced default and an addition to an atomic list"
	wholeContainer = "its containers are owned as one piece, so an old revision's values in them look like its author's"
	pausedPod      = "a pause copied a Pool's Pod into its BatchSandbox, so an old revision's values look like its author's"
)

var (
	daemonSetKind = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	revisionKind  = schema.GroupKind{Group: "apps", Kind: "ControllerRevision"}

	lastAppliedPath = []string{"metadata", "annotations", kube.LastAppliedAnnotation}
)

// original is an object before admission.
type original struct {
	object *jsontree.Node
	// doubt is empty if the object is known to be free of what templates gave it.
	doubt string
	// source is the renewed sandbox whose pod template the object is a copy of, if it is one.
	source *replacement
}

// originalOf takes the best evidence that there is: the pod template that the object was made from,
// the manifest that kubectl apply noted, or managedFields.
func (c *comparer) originalOf(ctx context.Context, stored *jsontree.Node) original {
	shape := c.catalog.Shape(stored)
	owned := authorship.AsWritten(stored, shape)
	if owned == nil {
		return original{object: withoutRecords(stored), doubt: noRecord}
	}
	if copied, found := c.copyOfSandbox(ctx, stored, owned); found {
		return copied
	}
	if workload, podTemplate := c.workloadOf(ctx, stored); podTemplate != nil {
		return original{object: c.podOf(stored, owned, workload, podTemplate, func(string) bool { return true })}
	}
	if manifest := authorship.OwnershipOf(stored).LastApplied; manifest != nil {
		isApplier := func(entry *jsontree.Node) bool {
			return entry.TextOf("manager") == "kubectl-client-side-apply" ||
				entry.At("fieldsV1", "f:metadata", "f:annotations", "f:"+kube.LastAppliedAnnotation) != nil
		}
		object := overlay(manifest, writtenByOthers(stored, shape, isApplier), shape)
		return original{object: withoutRecords(object.WithAt(lastAppliedPath, stored.At(lastAppliedPath...)))}
	}
	doubt := onlyOwnership
	if at := sandboxPodTemplateAt(stored); at != nil && ownsContainersWhole(stored, shape, at) {
		doubt = wholeContainer
	}
	return original{object: withoutRecords(owned), doubt: doubt}
}

// withoutRecords takes out what says which templates an object has, so that admission writes it afresh.
func withoutRecords(object *jsontree.Node) *jsontree.Node {
	for _, key := range []string{v1alpha1.AppliedAnnotation, v1alpha1.InheritedAnnotation} {
		if path := []string{"metadata", "annotations", key}; object.At(path...) != nil {
			object = object.WithAt(path, nil)
		}
	}
	return object
}

func ownsContainersWhole(stored *jsontree.Node, shape kube.Shape, podTemplateAt []string) bool {
	owner, value := authorship.OwnershipOf(stored), stored
	for _, key := range slices.Concat(podTemplateAt, []string{"spec", "containers"}) {
		shape, value = shape.Seeing(value).Field(key), value.Get(key)
		owner = owner.Field(key, shape, value)
	}
	return owner.IsWhole()
}

// controllerOf reads the object that controls another. It returns nil if that is not of a wanted kind,
// cannot be read, or has been replaced by another of its name.
func (c *comparer) controllerOf(ctx context.Context, object *jsontree.Node, isWanted func(schema.GroupKind) bool) *jsontree.Node {
	for _, reference := range object.At("metadata", "ownerReferences").Items() {
		kind := kube.KindOf(reference).GroupKind()
		if c.cluster == nil || !reference.Get("controller").IsTrue() || !isWanted(kind) {
			continue
		}
		owner := c.cluster.get(ctx, kind, object.At("metadata", "namespace").Text(), reference.TextOf("name"))
		if owner != nil && owner.At("metadata", "uid").Text() == reference.TextOf("uid") {
			return owner
		}
	}
	return nil
}

// workloadOf returns the built-in workload that made a Pod, and the pod template that it used.
func (c *comparer) workloadOf(ctx context.Context, pod *jsontree.Node) (workload, podTemplate *jsontree.Node) {
	if kube.KindOf(pod).GroupKind() != kube.Pod {
		return nil, nil
	}
	workload = c.controllerOf(ctx, pod, func(kind schema.GroupKind) bool { return slices.Contains(leavePodsAlone, kind) })
	kind := kube.KindOf(workload).GroupKind()
	if !slices.Contains(restartable, kind) {
		return workload, workload.At("spec", "template")
	}
	// A StatefulSet or DaemonSet may have been edited since, which is no work of a template's.
	revision := pod.At("metadata", "labels", appsv1.ControllerRevisionHashLabelKey).Text()
	if kind == daemonSetKind {
		revision = workload.At("metadata", "name").Text() + "-" + revision
	}
	return workload, c.cluster.get(ctx, revisionKind, pod.At("metadata", "namespace").Text(), revision).At("data", "spec", "template")
}

// podOf makes a Pod from its owner's pod template. What the controller adds, and what others have
// written since, comes from the stored Pod. isControllers picks the labels and annotations that may be such.
func (c *comparer) podOf(stored, owned, owner, podTemplate *jsontree.Node, isControllers func(key string) bool) *jsontree.Node {
	shape := c.catalog.Shape(stored)
	spec := kube.PodMakerOf(owner).Pod(podTemplate).Get("spec")
	if spec.Get("hostname") != podTemplate.At("spec", "hostname") {
		// That is the first Pod's, and each has its own.
		spec = spec.With("hostname", stored.At("spec", "hostname"))
	}
	claims := itemsNamed(stored.At("spec", "volumes"), kube.ClaimedVolumes(owner.Get("spec")))
	spec = spec.With("volumes", overlay(spec.Get("volumes"), claims, shape.Field("spec").Field("volumes")))
	if kube.KindOf(owner).GroupKind() == daemonSetKind {
		pin := []string{"affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"}
		spec = spec.WithAt(pin, stored.Get("spec").At(pin...))
	}
	if owner.At("spec", "completionMode").Text() == "Indexed" {
		spec = withVariablesOf(spec, stored.Get("spec"), []string{"JOB_COMPLETION_INDEX"}, shape.Field("spec"))
	}

	pod := owned.With("metadata", copiedMetadata(owned.Get("metadata"), podTemplate.Get("metadata"), isControllers)).With("spec", spec)
	isCreator := func(entry *jsontree.Node) bool {
		return slices.ContainsFunc(entry.At("fieldsV1", "f:spec", "f:containers").Members(), func(container jsontree.Member) bool {
			return container.Value.Get(".") != nil
		})
	}
	return overlay(pod, writtenByOthers(stored, shape, isCreator), shape)
}

// copiedMetadata gives metadata the labels and annotations of a pod template, and leaves it those of its own that stay.
func copiedMetadata(metadata, ofPodTemplate *jsontree.Node, stays func(key string) bool) *jsontree.Node {
	for _, field := range []string{"labels", "annotations"} {
		kept := metadata.Get(field).MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
			if !stays(key) || isRecord("/metadata/"+field+"/"+jsontree.EscapeKey(key)) {
				return nil
			}
			return value
		})
		metadata = metadata.With(field, overlay(kept, ofPodTemplate.Get(field), kube.Shape{}))
	}
	return metadata
}

// withVariablesOf gives each container of a pod spec these variables, as the stored spec has them.
func withVariablesOf(spec, stored *jsontree.Node, names []string, shape kube.Shape) *jsontree.Node {
	return kube.EditContainers(spec, func(list string, container *jsontree.Node) *jsontree.Node {
		for _, old := range itemsNamed(stored.Get(list), []string{container.TextOf("name")}).Items() {
			container = container.With("env", overlay(container.Get("env"), itemsNamed(old.Get("env"), names), shape.Field(list).Item().Field("env")))
		}
		return container
	})
}

// itemsNamed returns nil if the list has none of the names.
func itemsNamed(list *jsontree.Node, names []string) *jsontree.Node {
	items := slices.DeleteFunc(slices.Clone(list.Items()), func(item *jsontree.Node) bool { return !slices.Contains(names, item.TextOf("name")) })
	if len(items) == 0 {
		return nil
	}
	return jsontree.NewArray(items...)
}

// writtenByOthers returns the part of an object that managers other than its author own.
func writtenByOthers(stored *jsontree.Node, shape kube.Shape, isAuthor func(entry *jsontree.Node) bool) *jsontree.Node {
	// With no entry at all, the whole object would count as owned.
	entries := append(slices.DeleteFunc(slices.Clone(managersOf(stored)), isAuthor), jsontree.NewObject())
	others := stored.WithAt(managedFieldsPath, jsontree.NewArray(entries...)).WithAt(lastAppliedPath, nil)
	return authorship.AsWritten(others, shape).WithAt(managedFieldsPath, stored.At(managedFieldsPath...))
}

// overlay returns lower with all the values of upper.
func overlay(lower, upper *jsontree.Node, shape kube.Shape) *jsontree.Node {
	shape = shape.Seeing(lower)
	switch {
	case upper == nil:
		return lower
	case lower.Kind() != upper.Kind() || upper.IsScalar():
		return upper
	case upper.Kind() == jsontree.Object:
		for _, member := range upper.Members() {
			lower = lower.With(member.Key, overlay(lower.Get(member.Key), member.Value, shape.Field(member.Key)))
		}
		return lower
	case shape.List().Join == kube.Whole:
		return upper
	}
	above, beneath := shape.Pair(lower, upper), shape.Pair(upper, lower)
	items := slices.Clone(lower.MapItems(func(i int, item *jsontree.Node) *jsontree.Node { return overlay(item, above[i], shape.Item()) }).Items())
	for i, item := range upper.Items() {
		if beneath[i] == nil {
			items = append(items, item)
		}
	}
	return jsontree.NewArray(items...)
}
