package conflict

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// longRunningRules hold for the workloads that keep their Pods running.
var longRunningRules = []rule{
	never("this workload keeps its Pods running", set("template"),
		not(is("template.spec.restartPolicy", "", "Always")), set("template.spec.activeDeadlineSeconds")),
	ruleFunc(labelsStaySelected),
}

func labelsStaySelected(s *scope) {
	for requirement := range s.self.at("selector", "matchExpressions").items() {
		label := s.self.at("template", "metadata", "labels", requirement.node.Get("key").Text())
		excluded := requirement.at("operator").is("NotIn") &&
			slices.ContainsFunc(requirement.node.Get("values").Items(), func(value *jsontree.Node) bool { return value.Text() == label.node.Text() })
		if !label.node.IsNull() && (excluded || requirement.at("operator").is("DoesNotExist")) {
			s.conflict("the selector would not match the Pods", label, requirement)
		}
	}
}

func zero(path string) condition { return is(path, "0", "0%") }

var deploymentRules = append(slices.Clip(longRunningRules),
	never("Recreate has no rolling update", is("strategy.type", "Recreate"), set("strategy.rollingUpdate")),
	never("a rolling update must surge or allow a gap", zero("strategy.rollingUpdate.maxSurge"), zero("strategy.rollingUpdate.maxUnavailable")),
	ruleFunc(progressDeadlineIsAboveMinReady),
)

func progressDeadlineIsAboveMinReady(s *scope) {
	ready, deadline := s.self.at("minReadySeconds"), s.self.at("progressDeadlineSeconds")
	if intOr(ready, 0) >= intOr(deadline, 600) {
		s.conflict("progressDeadlineSeconds must be above minReadySeconds", ready, deadline)
	}
}

var daemonSetRules = append(slices.Clip(longRunningRules),
	never("OnDelete has no rolling update", is("updateStrategy.type", "OnDelete"), set("updateStrategy.rollingUpdate")),
	ruleFunc(daemonSetSurgesOrLeavesAGap),
)

func daemonSetSurgesOrLeavesAGap(s *scope) {
	update := s.self.at("updateStrategy", "rollingUpdate")
	surge, gap := update.at("maxSurge"), update.at("maxUnavailable")
	if surge.is("", "0", "0%") == gap.is("0", "0%") {
		s.conflict("exactly one of maxSurge and maxUnavailable must be 0", surge, gap)
	}
}

var statefulSetRules = append(slices.Clip(longRunningRules),
	never("OnDelete has no rolling update", is("updateStrategy.type", "OnDelete"), set("updateStrategy.rollingUpdate")),
)

var jobRules = []rule{
	never("a Job's Pods must be able to end", set("template"), is("template.spec.restartPolicy", "Always")),
	ruleFunc(indexedJobIsComplete),
	never("only an indexed Job takes it", not(is("completionMode", "Indexed")), set("backoffLimitPerIndex"), set("successPolicy")),
	never("it needs restartPolicy: Never", is("template.spec.restartPolicy", "OnFailure"), set("podFailurePolicy"), set("backoffLimitPerIndex")),
	never("it needs backoffLimitPerIndex", not(set("backoffLimitPerIndex")), set("maxFailedIndexes")),
	never("a failure policy replaces only failed Pods", set("podFailurePolicy"), is("podReplacementPolicy", "TerminatingOrFailed")),
	never("a selector needs manualSelector", not(is("manualSelector", "true")), set("selector")),
	never("manualSelector needs a selector", is("manualSelector", "true"), not(set("selector"))),
	ruleFunc(countsFitCompletions),
	ruleFunc(failurePolicyFitsTheJob),
	ruleFunc(labelsStaySelected),
}

func indexedJobIsComplete(s *scope) {
	mode, parallelism := s.self.at("completionMode"), s.self.at("parallelism")
	if !mode.is("Indexed") {
		return
	}
	// Only a Job itself, and only one without parallelism, gets completions: 1 by default.
	defaulted := parallelism.node.IsNull() && s.shape.Kind() == "Job"
	switch {
	case s.self.node.Get("completions").IsNull() && !defaulted:
		s.conflict("an indexed Job needs completions", mode, parallelism)
	case s.shape.Kind() == "Job" && strings.Contains(nameOf(s.metadata), "."):
		s.conflict("an indexed Job's name becomes a host name", mode, s.metadata.at("name"))
	}
}

func countsFitCompletions(s *scope) {
	failed, completions := s.self.at("maxFailedIndexes"), s.self.at("completions")
	if !completions.node.IsNull() && intOr(failed, 0) > intOr(completions, 0) {
		s.conflict("maxFailedIndexes cannot be above completions", failed, completions)
	}
	for success := range s.self.at("successPolicy", "rules").items() {
		if count := success.at("succeededCount"); intOr(count, 0) > intOr(completions, 0) {
			s.conflict("succeededCount cannot be above completions", s.self.at("successPolicy"), completions)
		}
	}
}

func failurePolicyFitsTheJob(s *scope) {
	pod := s.self.at("template", "spec")
	for failure := range s.self.at("podFailurePolicy", "rules").items() {
		name := failure.node.At("onExitCodes", "containerName").Text()
		if name != "" && named(pod.at("containers"), name).or(named(pod.at("initContainers"), name)).node.IsNull() {
			s.conflict("the Job has no container "+name, failure)
		}
		if failure.at("action").is("FailIndex") && s.self.node.Get("backoffLimitPerIndex").IsNull() {
			s.conflict("FailIndex needs backoffLimitPerIndex", failure)
		}
	}
}

var autoscalerRules = []rule{
	ruleFunc(minReplicasFitMax),
}

func minReplicasFitMax(s *scope) {
	if least, most := s.self.at("minReplicas"), s.self.at("maxReplicas"); !most.node.IsNull() && intOr(least, 1) > intOr(most, 0) {
		s.conflict("minReplicas cannot be above maxReplicas", least, most)
	}
}
