package drift

import (
	"context"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// This file says how the controllers of agent-sandbox and OpenSandbox make one object from another.

var (
	sandboxKind         = schema.GroupKind{Group: "agents.x-k8s.io", Kind: "Sandbox"}
	sandboxTemplateKind = schema.GroupKind{Group: "extensions.agents.x-k8s.io", Kind: "SandboxTemplate"}
	warmPoolKind        = schema.GroupKind{Group: "extensions.agents.x-k8s.io", Kind: "SandboxWarmPool"}
	claimKind           = schema.GroupKind{Group: "extensions.agents.x-k8s.io", Kind: "SandboxClaim"}
	batchSandboxKind    = schema.GroupKind{Group: "sandbox.opensandbox.io", Kind: "BatchSandbox"}
	poolKind            = schema.GroupKind{Group: "sandbox.opensandbox.io", Kind: "Pool"}
)

// templateRefAnnotation names the SandboxTemplate that a pool or a claim made a Sandbox from.
const templateRefAnnotation = "agents.x-k8s.io/sandbox-template-ref"

// podIndexLabel has the position of a BatchSandbox's Pod, which picks its shard patch.
const podIndexLabel = "batch-sandbox.sandbox.opensandbox.io/pod-index"

func podTemplateAt(kind schema.GroupKind) []string {
	for _, sandbox := range kube.Sandboxes {
		if sandbox.Group == kind.Group && sandbox.Kind == kind.Kind {
			return sandbox.Path
		}
	}
	return nil
}

// sandboxPodTemplateAt returns nil for an object that is no sandbox.
func sandboxPodTemplateAt(object *jsontree.Node) []string {
	return podTemplateAt(kube.KindOf(object).GroupKind())
}

// isPlatformKey reports whether a platform's controller writes this label or annotation by itself.
func isPlatformKey(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return strings.HasSuffix(domain, "agents.x-k8s.io") || strings.HasSuffix(domain, "opensandbox.io") ||
		domain == "opentelemetry.io" || key == "cluster-autoscaler.kubernetes.io/safe-to-evict"
}

// sourceOf returns the sandbox whose pod template an object is a copy of, or nil.
func (c *comparer) sourceOf(ctx context.Context, object *jsontree.Node) *jsontree.Node {
	switch kube.KindOf(object).GroupKind() {
	case kube.Pod:
		return c.controllerOf(ctx, object, func(kind schema.GroupKind) bool { return podTemplateAt(kind) != nil })
	case sandboxKind:
		controller, _ := kube.ControllerOf(object)
		name := object.At("metadata", "annotations", templateRefAnnotation).Text()
		if c.cluster != nil && name != "" && (controller == warmPoolKind || controller == claimKind) {
			return c.cluster.get(ctx, sandboxTemplateKind, object.At("metadata", "namespace").Text(), name)
		}
	}
	return nil
}

// hasTemplatedSource reports whether an object is a copy of a pod template that templates have a say in.
func (c *comparer) hasTemplatedSource(ctx context.Context, object *jsontree.Node) bool {
	source := c.sourceOf(ctx, object)
	if source == nil {
		return false
	}
	if len(appliedEntries(source)) > 0 || c.hasTemplatedSource(ctx, source) {
		return true
	}
	result, err := c.admit(ctx, asCreated(source))
	return err == nil && len(result.Applied) > 0
}

// copyOfSandbox returns the original of a Pod or Sandbox as it will be made once its source is up to date.
func (c *comparer) copyOfSandbox(ctx context.Context, stored, owned *jsontree.Node) (original, bool) {
	source := c.sourceOf(ctx, stored)
	if source == nil || kube.TakesPodsFromPool(source) {
		return original{}, false
	}
	renewed, err := c.replacementOf(ctx, asCreated(source))
	if err != nil {
		return original{}, false
	}
	copied := original{source: renewed}
	if renewed.isOutdated {
		copied.doubt = renewed.original.doubt
		if copied.doubt != "" && renewed.original.source == nil {
			copied.doubt = "in its " + source.TextOf("kind") + ", " + copied.doubt
		}
	}
	podTemplate, isKnown := withShardPatch(renewed.admitted.At(sandboxPodTemplateAt(source)...), kube.ShardPatches(source), stored)
	if !isKnown {
		return original{}, false
	}
	if holdsPausedPod(source) {
		copied.doubt = pausedPod
	}
	if kube.KindOf(stored).GroupKind() == kube.Pod {
		if kube.KindOf(source).GroupKind() == sandboxKind {
			podTemplate = withoutReservedKeys(podTemplate)
		}
		copied.object = c.podOf(stored, owned, source, podTemplate, isPlatformKey)
	} else {
		copied.object = c.sandboxOf(ctx, owned, renewed.admitted)
	}
	return copied, true
}

// withShardPatch gives a BatchSandbox's pod template the patch that belongs to one of its Pods, if there
// is one. It returns false if the Pod does not say which that is, or if the patch does not apply.
func withShardPatch(podTemplate *jsontree.Node, patches []*jsontree.Node, pod *jsontree.Node) (*jsontree.Node, bool) {
	if len(patches) == 0 {
		return podTemplate, true
	}
	index, err := strconv.Atoi(pod.At("metadata", "labels", podIndexLabel).Text())
	if err != nil || index < 0 {
		return nil, false
	}
	if index >= len(patches) {
		return podTemplate, true
	}
	text, err := strategicpatch.StrategicMergePatch(podTemplate.Append(nil), patches[index].Append(nil), &corev1.Pod{})
	if err != nil {
		return nil, false
	}
	patched, err := jsontree.Parse(text)
	return patched, err == nil
}

// holdsPausedPod reports whether a BatchSandbox's pod template is a copy of an admitted Pod.
// OpenSandbox writes such a copy when it pauses a sandbox that has its Pod from a Pool.
func holdsPausedPod(sandbox *jsontree.Node) bool {
	return kube.KindOf(sandbox).GroupKind() == batchSandboxKind && len(appliedEntries(sandbox.At(podTemplateAt(batchSandboxKind)...))) > 0
}

// withoutReservedKeys takes out the labels and annotations that agent-sandbox does not copy from a
// Sandbox's pod template to its Pod. Its pools and claims put some of those there.
func withoutReservedKeys(podTemplate *jsontree.Node) *jsontree.Node {
	for _, field := range []string{"labels", "annotations"} {
		for _, member := range podTemplate.At("metadata", field).Members() {
			if domain, _, _ := strings.Cut(member.Key, "/"); domain == sandboxKind.Group || domain == sandboxTemplateKind.Group {
				podTemplate = podTemplate.WithAt([]string{"metadata", field, member.Key}, nil)
			}
		}
	}
	return podTemplate
}

// sandboxOf makes a Sandbox from a SandboxTemplate. What its pool or claim adds comes from the stored one.
func (c *comparer) sandboxOf(ctx context.Context, owned, template *jsontree.Node) *jsontree.Node {
	at := podTemplateAt(sandboxKind)
	old, podTemplate := owned.At(at...), template.At(at...)
	claim := c.controllerOf(ctx, owned, func(kind schema.GroupKind) bool { return kind == claimKind }).Get("spec")

	spec := podTemplate.Get("spec")
	const automount = "automountServiceAccountToken"
	if spec.Get(automount) == nil && old.At("spec", automount).IsFalse() {
		spec = spec.With(automount, old.At("spec", automount))
	}
	hasDefaultNetwork := template.At("spec", "networkPolicy") == nil && template.At("spec", "networkPolicyManagement").Text() != "Unmanaged"
	if hasDefaultNetwork && spec.Get("dnsPolicy") == nil && old.At("spec", "dnsPolicy").Text() == "None" {
		spec = spec.With("dnsPolicy", old.At("spec", "dnsPolicy")).With("dnsConfig", old.At("spec", "dnsConfig"))
	}
	var variables []string
	for _, variable := range claim.Get("env").Items() {
		variables = append(variables, variable.TextOf("name"))
	}
	spec = withVariablesOf(spec, old.Get("spec"), variables, kube.Shape{}.AsPodTemplate().Field("spec"))

	metadata := copiedMetadata(old.Get("metadata"), podTemplate.Get("metadata"), isPlatformKey)
	metadata = overlay(metadata, claim.Get("additionalPodMetadata"), kube.Shape{})
	sandbox := withoutRecords(owned).WithAt(at, podTemplate.With("metadata", metadata).With("spec", spec))
	for _, field := range []string{"service", "volumeClaimTemplates"} {
		if value := template.At("spec", field); value != nil && claim.Get(field) == nil {
			sandbox = sandbox.WithAt([]string{"spec", field}, value)
		}
	}
	return sandbox
}

// isSandboxOwner reports whether an owner is of one of the platforms' kinds.
func isSandboxOwner(owner Owner) bool {
	return podTemplateAt(owner.kind()) != nil || slices.Contains([]schema.GroupKind{warmPoolKind, claimKind}, owner.kind())
}
