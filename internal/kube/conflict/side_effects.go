package conflict

import (
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// SideEffects returns a warning for each addition to a result that changes how the whole Pod behaves:
// a container, the host's network, or a value that does not work with a sandbox's controller. It stays,
// since the Pod may be of no use without it.
func SideEffects(result *jsontree.Node, shape kube.Shape) []string {
	if shape.IsBuiltin() && shape.Kind() == kube.Pod.Kind {
		owner, _ := kube.ControllerOf(result)
		hasLimitRange := result.At("metadata", "annotations", "kubernetes.io/limit-ranger") != nil
		return sideEffectsInPod(result.Get("spec"), owner.Group == "batch" && owner.Kind == "Job", hasLimitRange)
	}
	return append(sideEffectsBeneath(result, shape, false), ControllerEffects(result)...)
}

// ControllerEffects returns a warning for each template's value in a SandboxTemplate that does not
// work with its controller. What the author wrote there is the author's business.
func ControllerEffects(result *jsontree.Node) (warnings []string) {
	if kube.KindOf(result).GroupKind() != kube.AgentSandboxTemplate {
		return nil
	}
	for _, clash := range kube.ControllerClashes(result) {
		if origin := firstOrigin(clash.Value); origin != nil {
			warnings = append(warnings, fmt.Sprintf("template %q: %s %s", origin.Template, clash.Path, clash.Reason))
		}
	}
	return warnings
}

// firstOrigin returns where the first part of a value that is not the object's own comes from, or nil.
func firstOrigin(value *jsontree.Node) *jsontree.Origin {
	if !value.IsEdited() {
		return value.Origin()
	}
	for _, member := range value.Members() {
		if origin := firstOrigin(member.Value); origin != nil {
			return origin
		}
	}
	for _, item := range value.Items() {
		if origin := firstOrigin(item); origin != nil {
			return origin
		}
	}
	return nil
}

// sideEffectsBeneath looks for the pod specs inside a workload or a sandbox.
func sideEffectsBeneath(node *jsontree.Node, shape kube.Shape, inJob bool) (warnings []string) {
	if !node.IsEdited() {
		return nil
	}
	if shape = shape.Seeing(node); shape.IsPodSpec() {
		return sideEffectsInPod(node, inJob, false)
	}
	inJob = inJob || shape.TypeName() == "batch/v1.JobSpec"
	for _, item := range node.Items() {
		warnings = append(warnings, sideEffectsBeneath(item, shape.Item(), inJob)...)
	}
	for _, member := range node.Members() {
		if member.Value.IsEdited() {
			warnings = append(warnings, sideEffectsBeneath(member.Value, shape.Field(member.Key), inJob)...)
		}
	}
	return warnings
}

func sideEffectsInPod(spec *jsontree.Node, isJob, hasLimitRange bool) []string {
	return append(sideEffectsOfContainers(spec, isJob, hasLimitRange), sideEffectsOfHostNetwork(spec)...)
}

// sideEffectsOfHostNetwork warns where the API server will make host ports of the author's plain ports.
func sideEffectsOfHostNetwork(spec *jsontree.Node) []string {
	hostNetwork := spec.Get("hostNetwork")
	if !hostNetwork.IsFromTemplate() || !hostNetwork.IsTrue() {
		return nil
	}
	isPlain := func(port *jsontree.Node) bool { return ref{node: port}.at("hostPort").is("", "0") }
	hasPlainPort := func(container *jsontree.Node) bool {
		return slices.ContainsFunc(container.Get("ports").Items(), isPlain)
	}
	if !slices.ContainsFunc(slices.Concat(spec.Base().Get("initContainers").Items(), spec.Base().Get("containers").Items()), hasPlainPort) {
		return nil
	}
	return []string{fmt.Sprintf(
		"template %q: hostNetwork turns the Pod's own ports into host ports, so a node can run only one such Pod: to avoid it, write hostNetwork: false, and list it in the annotation %s",
		hostNetwork.Origin().Template, v1alpha1.KeepAnnotation)}
}

func sideEffectsOfContainers(spec *jsontree.Node, isJob, hasLimitRange bool) (warnings []string) {
	addedInit, added := addedContainers(spec, "initContainers"), addedContainers(spec, "containers")
	if len(addedInit)+len(added) == 0 || spec.Base().Get("containers").Len() == 0 {
		return nil
	}
	if isJob {
		for _, container := range added {
			warnings = append(warnings, fmt.Sprintf(
				"template %q: the Job will not finish while the added container %s runs: to have it stop with the Job, move it to initContainers with restartPolicy: Always",
				container.Origin().Template, container.TextOf("name")))
		}
	}
	// Pod-level resources decide the class alone.
	if spec.At("resources", "limits").Len()+spec.At("resources", "requests").Len() > 0 || !isGuaranteed(spec.Base()) {
		return warnings
	}
	for _, container := range slices.Concat(addedInit, added) {
		// A LimitRange that has filled in the author's containers will do the same for this one.
		getsDefaults := hasLimitRange && container.Get("resources").Len() == 0
		if !getsDefaults && !hasGuaranteedResources(container) {
			warnings = append(warnings, fmt.Sprintf(
				"template %q: the added container %s costs the Pod its Guaranteed QoS class: to keep it, give the container cpu and memory limits, and requests equal to them",
				container.Origin().Template, container.TextOf("name")))
		}
	}
	return warnings
}

// addedContainers returns the containers in one list of a pod spec that it did not arrive with.
func addedContainers(spec *jsontree.Node, list string) (added []*jsontree.Node) {
	if !spec.Get(list).IsTouched() {
		return nil
	}
	for _, container := range spec.Get(list).Items() {
		// An override may have written over one of the author's.
		if !container.IsOwn() && named(ref{node: spec.Base().Get(list)}, container.TextOf("name")).node == nil {
			added = append(added, container)
		}
	}
	return added
}

func isGuaranteed(spec *jsontree.Node) bool {
	fallsShort := func(container *jsontree.Node) bool { return !hasGuaranteedResources(container) }
	return !slices.ContainsFunc(spec.Get("containers").Items(), fallsShort) && !slices.ContainsFunc(spec.Get("initContainers").Items(), fallsShort)
}

// hasGuaranteedResources reports whether a container has limits for cpu and memory, and requests no
// less. A missing request is the limit.
func hasGuaranteedResources(container *jsontree.Node) bool {
	for _, name := range []string{"cpu", "memory"} {
		limit := container.At("resources", "limits", name)
		if amount, ok := kube.ParseQuantity(limit.Text()); !ok || amount.IsZero() || kube.Exceeds(limit, container.At("resources", "requests", name)) {
			return false
		}
	}
	return true
}
