package kyverno

import (
	"errors"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

const autogenAnnotation = "pod-policies.kyverno.io/autogen-controllers"

// Who creates the Pods of the built-in workloads.
var (
	controllerUsers = []string{
		"system:kube-controller-manager",
		"system:serviceaccount:kube-system:daemon-set-controller",
		"system:serviceaccount:kube-system:job-controller",
		"system:serviceaccount:kube-system:replicaset-controller",
		"system:serviceaccount:kube-system:replication-controller",
		"system:serviceaccount:kube-system:statefulset-controller",
	}
	controllerGroups = []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:kube-system"}
)

// generatesWorkloadRules reports whether Kyverno copies the policy's rules for Pods to the pod templates of
// workloads. One rule that cannot be copied turns that off for the whole policy.
func (p *policy) generatesWorkloadRules() bool {
	if p.document.Root.At("metadata", "annotations", autogenAnnotation).Text() == "none" {
		return false
	}
	hasJSONPatch := func(block *jsontree.Node) bool { return block.TextOf("patchesJson6902") != "" }
	forPods := false
	for _, r := range p.Spec.Rules {
		mutate := r.tree.Get("mutate")
		if r.tree.Get("generate").Len() > 0 || hasJSONPatch(mutate) || slices.ContainsFunc(mutate.Get("foreach").Items(), hasJSONPatch) {
			return false
		}
		for _, f := range slices.Concat(r.Match.filters(), r.Exclude.filters()) {
			resources := f.Resources
			hasPods := slices.ContainsFunc(resources.Kinds, isPodKind)
			if resources.Name != "" || len(resources.Names) > 0 || resources.Selector != nil || resources.Annotations != nil || hasPods && len(resources.Kinds) > 1 {
				return false
			}
			forPods = forPods || slices.Contains(resources.Kinds, kube.Pod.Kind)
		}
	}
	return forPods
}

// withoutWorkloadRules returns the differences of a step for Pods that Kyverno also applies to workloads. A Pod
// has the labels and the namespace that its workload gives it, so only who sends it can change the outcome.
func (s step) withoutWorkloadRules() ([]string, error) {
	for _, test := range s.selection.tests() {
		isOnUsers := test.form == expressionForm && (test.key == userCondition || test.key == controllerCondition)
		// A rule for some users misses their workloads' Pods, and so does a rule for all but the controllers.
		if isOnUsers && test.negated == (test.key == controllerCondition) {
			return nil, errors.New("it selects by who sends a workload, and a template sees its Pods, which a controller sends: " +
				"write the rule for the workloads' kinds, or set the annotation " + autogenAnnotation + " to none if only Pods are meant")
		}
	}
	differences := []string{"Kyverno also changes the pod templates of Deployments and other workloads. Here a workload stays as written, and its Pods get the template."}
	if s.facts.User {
		differences = append(differences, "For the Pods of a workload, the user is its controller, and not whoever sent the workload.")
	}
	return differences, nil
}
