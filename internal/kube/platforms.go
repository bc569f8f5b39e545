package kube

import (
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// This file holds what the controllers of agent-sandbox and OpenSandbox do with annotations and pod
// templates, as far as it decides whether a template reaches a Pod. The messages are short, because
// the webhook cuts a warning at 256 characters, and the fix comes last.

const agentExtensions = "extensions.agents.x-k8s.io"

// These are the platforms' kinds that have rules of their own.
var (
	AgentSandbox         = runtimeschema.GroupKind{Group: "agents.x-k8s.io", Kind: "Sandbox"}
	AgentSandboxTemplate = runtimeschema.GroupKind{Group: agentExtensions, Kind: "SandboxTemplate"}
	BatchSandbox         = runtimeschema.GroupKind{Group: "sandbox.opensandbox.io", Kind: "BatchSandbox"}
)

// DeadEnd is a place for annotations from which they do not reach every Pod, although it looks as if they would.
type DeadEnd struct {
	Kind runtimeschema.GroupKind
	// Path leads to the map that has the key "annotations".
	Path []string
	// CopiedTo is the kind that gets the annotations as its own, if that is not a Pod.
	CopiedTo runtimeschema.GroupKind
	// Reason follows the name of the place in a sentence, and Fix says where the annotation belongs.
	Reason, Fix string
}

// IsOwnMetadata reports whether the place is the object's own metadata.
func (d DeadEnd) IsOwnMetadata() bool { return slices.Equal(d.Path, []string{"metadata"}) }

const poolForEachChoice = "put it on the SandboxTemplate, with a pool for each choice"

// DeadEnds are those besides the own metadata of [Workloads].
var DeadEnds = []DeadEnd{
	{
		Kind: runtimeschema.GroupKind{Group: agentExtensions, Kind: "SandboxWarmPool"}, Path: []string{"metadata"},
		Reason: "does nothing, because a pool does not pass its annotations on", Fix: "put it on the pool's SandboxTemplate",
	},
	{
		Kind: runtimeschema.GroupKind{Group: agentExtensions, Kind: "SandboxClaim"}, Path: []string{"metadata"},
		Reason: "does nothing, because a claim does not pass its annotations on", Fix: poolForEachChoice,
	},
	{
		Kind: runtimeschema.GroupKind{Group: agentExtensions, Kind: "SandboxClaim"}, Path: []string{"spec", "additionalPodMetadata"},
		Reason: "reaches a cold Pod but not a warm one, which exists before its claim", Fix: poolForEachChoice,
	},
	{
		Kind: runtimeschema.GroupKind{Group: BatchSandbox.Group, Kind: "SandboxSnapshot"}, Path: []string{"metadata"},
		Reason: "does nothing, because a snapshot does not pass its annotations on", Fix: "put it on the BatchSandbox or its Pool",
	},
	{
		Kind: runtimeschema.GroupKind{Group: "batch", Kind: "CronJob"}, Path: []string{"spec", "jobTemplate", "metadata"},
		CopiedTo: runtimeschema.GroupKind{Group: "batch", Kind: "Job"},
		Reason:   "does nothing, because a Job does not pass its annotations on", Fix: "move it to spec.jobTemplate.spec.template.metadata.annotations",
	},
}

// OwnDeadEnd returns the row of [DeadEnds] for a kind's own metadata.
func OwnDeadEnd(kind runtimeschema.GroupKind) (DeadEnd, bool) {
	for _, place := range DeadEnds {
		if place.Kind == kind && place.IsOwnMetadata() {
			return place, true
		}
	}
	return DeadEnd{}, false
}

// ShardPatches returns the patches that a BatchSandbox lays over its pod template, one for each Pod.
func ShardPatches(sandbox *jsontree.Node) []*jsontree.Node {
	if KindOf(sandbox).GroupKind() != BatchSandbox {
		return nil
	}
	return sandbox.At("spec", "shardPatches").Items()
}

// SandboxRules are the settings of a SandboxTemplate that decide what its controller does with the pod template.
type SandboxRules struct {
	// HasDefaultNetwork says that the Pods may reach public addresses only, and so not the cluster's DNS.
	HasDefaultNetwork bool
	// ReplacesDNS says that the controller sets dnsPolicy to None, and the whole dnsConfig to public resolvers.
	ReplacesDNS bool
	// RefusesEnvFrom says that a claim fails if it gives a variable to a container that has envFrom.
	RefusesEnvFrom bool
}

// SandboxRulesOf reads the rules from a SandboxTemplate's spec.
func SandboxRulesOf(spec *jsontree.Node) SandboxRules {
	management := spec.TextOf("networkPolicyManagement")
	hasDefaultNetwork := (management == "" || management == "Managed") && spec.Get("networkPolicy").IsNull()
	return SandboxRules{
		HasDefaultNetwork: hasDefaultNetwork,
		ReplacesDNS:       hasDefaultNetwork && spec.At("podTemplate", "spec", "dnsPolicy").Text() == "",
		RefusesEnvFrom:    spec.TextOf("envVarsInjectionPolicy") == "Allowed",
	}
}

// ControllerClash is a value in a SandboxTemplate that does not work with agent-sandbox's controller.
type ControllerClash struct {
	Path  Path
	Value *jsontree.Node
	// Reason follows the path in a sentence, and ends with the fix.
	Reason string
}

// ControllerClashes returns the values in a SandboxTemplate that its controller undoes or fails on, whoever wrote them.
func ControllerClashes(sandboxTemplate *jsontree.Node) []ControllerClash {
	rules := SandboxRulesOf(sandboxTemplate.Get("spec"))
	pod, at := sandboxTemplate.At("spec", "podTemplate", "spec"), Path{{Key: "spec"}, {Key: "podTemplate"}, {Key: "spec"}}
	var clashes []ControllerClash
	if config := pod.Get("dnsConfig"); rules.ReplacesDNS && config.Len() > 0 {
		clashes = append(clashes, ControllerClash{at.With("dnsConfig"), config,
			"is replaced by agent-sandbox where there is no dnsPolicy or networkPolicy: " +
				"add dnsPolicy: None and public nameservers, or a networkPolicy"})
	}
	if policy := pod.Get("dnsPolicy"); rules.HasDefaultNetwork && slices.Contains([]string{"ClusterFirst", "ClusterFirstWithHostNet"}, policy.Text()) {
		clashes = append(clashes, ControllerClash{at.With("dnsPolicy"), policy,
			"picks the cluster's DNS, which agent-sandbox's default network policy blocks: " +
				"leave it out, or give the SandboxTemplate a networkPolicy that allows DNS"})
	}
	if !rules.RefusesEnvFrom {
		return clashes
	}
	for _, list := range containerLists {
		for i, container := range pod.Get(list).Items() {
			if sources := container.Get("envFrom"); sources.Len() > 0 {
				clashes = append(clashes, ControllerClash{append(at.With(list), Step{Item: container, Index: i}, Step{Key: "envFrom"}), sources,
					"makes agent-sandbox reject every claim that sets env there: " +
						"name the template on the pod template, or set envVarsInjectionPolicy: Overrides"})
			}
		}
	}
	return clashes
}

// SandboxMadeFrom returns the Sandbox that a pool or a claim makes of a SandboxTemplate, without the controller's defaults.
func SandboxMadeFrom(sandboxTemplate *jsontree.Node) *jsontree.Node {
	owner := jsontree.FromStringMap(map[string]string{
		"apiVersion": sandboxTemplate.TextOf("apiVersion"), "kind": "SandboxWarmPool", "name": placeholderHash, "uid": placeholderUID,
	}).With("controller", jsontree.NewBool(true))
	kind := AgentSandbox.WithVersion(KindOf(sandboxTemplate).Version)
	return jsontree.FromStringMap(map[string]string{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind}).
		WithAt([]string{"metadata", "generateName"}, jsontree.NewString(placeholderHash+"-")).
		WithAt(ownersPath, jsontree.NewArray(owner)).
		WithAt([]string{"spec", "podTemplate"}, sandboxTemplate.At("spec", "podTemplate")).
		WithAt([]string{"spec", "volumeClaimTemplates"}, sandboxTemplate.At("spec", "volumeClaimTemplates")).
		AsArrived()
}

// ControllerDefault is a value that a SandboxTemplate's controller puts in the pod spec before the Pod is admitted.
type ControllerDefault struct {
	Path  []string
	Value *jsontree.Node
}

// ControllerDefaults returns those of a SandboxTemplate. A template that only the Pod gets loses to them.
func ControllerDefaults(sandboxTemplate *jsontree.Node) []ControllerDefault {
	var defaults []ControllerDefault
	if SandboxRulesOf(sandboxTemplate.Get("spec")).ReplacesDNS {
		defaults = append(defaults,
			ControllerDefault{[]string{"dnsPolicy"}, jsontree.NewString("None")},
			ControllerDefault{[]string{"dnsConfig", "nameservers"}, jsontree.NewArray(jsontree.NewString("8.8.8.8"), jsontree.NewString("1.1.1.1"))})
	}
	if sandboxTemplate.At("spec", "podTemplate", "spec", "automountServiceAccountToken").IsNull() {
		defaults = append(defaults, ControllerDefault{[]string{"automountServiceAccountToken"}, jsontree.NewBool(false)})
	}
	return defaults
}
