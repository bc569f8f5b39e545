package conflict

import (
	"cmp"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

var metadataRules = []rule{
	func(j *judge) {
		j.unique("dependents are either orphaned or deleted first", j.self.at("finalizers").items(), func(finalizer ref) string {
			if finalizer.is("orphan", "foregroundDeletion") {
				return "deletion"
			}
			return ""
		})
	},
	func(j *judge) {
		const appliedRoom = 8 << 10
		annotations := j.self.at("annotations")
		if !annotations.Node.IsTouched() {
			return
		}
		size, largest := appliedRoom, ref{}
		for _, member := range annotations.Members() {
			size += len(member.Key) + len(member.Value.Text())
			if member.Value.IsFromTemplate() && len(member.Value.Text()) >= len(largest.Text()) {
				largest = annotations.at(member.Key)
			}
		}
		if size > apivalidation.TotalAnnotationSizeLimitB {
			j.clash("the annotations would be over 256 KiB", largest)
		}
	},
}

// keeperRules hold for the workloads that keep their Pods running.
var keeperRules = []rule{
	never("this workload keeps its Pods running", set("template"),
		not(is("template.spec.restartPolicy", "", "Always")), set("template.spec.activeDeadlineSeconds")),
	labelsStaySelected,
}

func labelsStaySelected(j *judge) {
	for requirement := range j.self.at("selector", "matchExpressions").items() {
		label := j.self.at("template", "metadata", "labels", requirement.Get("key").Text())
		excluded := requirement.at("operator").is("NotIn") &&
			slices.ContainsFunc(requirement.Get("values").Items(), func(value *jsontree.Node) bool { return value.Text() == label.Text() })
		if !label.IsNull() && (excluded || requirement.at("operator").is("DoesNotExist")) {
			j.clash("the selector would not match the Pods", label, requirement)
		}
	}
}

func zero(path string) condition { return is(path, "0", "0%") }

var deploymentRules = append(slices.Clip(keeperRules),
	never("Recreate has no rolling update", is("strategy.type", "Recreate"), set("strategy.rollingUpdate")),
	never("a rolling update must surge or allow a gap", zero("strategy.rollingUpdate.maxSurge"), zero("strategy.rollingUpdate.maxUnavailable")),
	func(j *judge) {
		ready, deadline := j.self.at("minReadySeconds"), j.self.at("progressDeadlineSeconds")
		if intOr(ready, 0) >= intOr(deadline, 600) {
			j.clash("progressDeadlineSeconds must be above minReadySeconds", ready, deadline)
		}
	},
)

var daemonSetRules = append(slices.Clip(keeperRules),
	never("OnDelete has no rolling update", is("updateStrategy.type", "OnDelete"), set("updateStrategy.rollingUpdate")),
	func(j *judge) {
		update := j.self.at("updateStrategy", "rollingUpdate")
		surge, gap := update.at("maxSurge"), update.at("maxUnavailable")
		if surge.is("", "0", "0%") == gap.is("0", "0%") {
			j.clash("exactly one of maxSurge and maxUnavailable must be 0", surge, gap)
		}
	},
)

var statefulSetRules = append(slices.Clip(keeperRules),
	never("OnDelete has no rolling update", is("updateStrategy.type", "OnDelete"), set("updateStrategy.rollingUpdate")),
)

func intOr(value ref, fallback int64) int64 {
	if number, ok := value.Int(); ok {
		return number
	}
	return fallback
}

var jobRules = []rule{
	never("a Job's Pods must be able to end", set("template"), is("template.spec.restartPolicy", "Always")),
	func(j *judge) {
		mode, parallelism := j.self.at("completionMode"), j.self.at("parallelism")
		switch {
		case !mode.is("Indexed"):
		case j.self.Get("completions").IsNull() && (!parallelism.IsNull() || j.shape.Kind() != "Job"): // else it defaults to 1
			j.clash("an indexed Job needs completions", mode, parallelism)
		case j.shape.Kind() == "Job" && strings.Contains(nameOf(j.metadata), "."):
			j.clash("an indexed Job's name becomes a host name", mode, j.metadata.at("name"))
		}
	},
	never("only an indexed Job takes it", not(is("completionMode", "Indexed")), set("backoffLimitPerIndex"), set("successPolicy")),
	never("it needs restartPolicy: Never", is("template.spec.restartPolicy", "OnFailure"), set("podFailurePolicy"), set("backoffLimitPerIndex")),
	never("it needs backoffLimitPerIndex", not(set("backoffLimitPerIndex")), set("maxFailedIndexes")),
	never("a failure policy replaces only failed Pods", set("podFailurePolicy"), is("podReplacementPolicy", "TerminatingOrFailed")),
	never("a selector needs manualSelector", not(is("manualSelector", "true")), set("selector")),
	never("manualSelector needs a selector", is("manualSelector", "true"), not(set("selector"))),
	func(j *judge) {
		failed, completions := j.self.at("maxFailedIndexes"), j.self.at("completions")
		if !completions.IsNull() && intOr(failed, 0) > intOr(completions, 0) {
			j.clash("maxFailedIndexes cannot be above completions", failed, completions)
		}
		for success := range j.self.at("successPolicy", "rules").items() {
			if count := success.at("succeededCount"); intOr(count, 0) > intOr(completions, 0) {
				j.clash("succeededCount cannot be above completions", j.self.at("successPolicy"), completions)
			}
		}
	},
	func(j *judge) {
		pod := j.self.at("template", "spec")
		for failure := range j.self.at("podFailurePolicy", "rules").items() {
			name := failure.At("onExitCodes", "containerName").Text()
			if name != "" && named(pod.at("containers"), name).or(named(pod.at("initContainers"), name)).IsNull() {
				j.clash("the Job has no container "+name, failure)
			}
			if failure.at("action").is("FailIndex") && j.self.Get("backoffLimitPerIndex").IsNull() {
				j.clash("FailIndex needs backoffLimitPerIndex", failure)
			}
		}
	},
	labelsStaySelected,
}

var serviceRules = []rule{
	never("a headless Service has no outside address", is("clusterIP", "None"), is("type", "NodePort", "LoadBalancer")),
	never("an ExternalName Service has no address", is("type", "ExternalName"),
		set("clusterIP"), set("clusterIPs"), set("ipFamilies"), set("ipFamilyPolicy"), not(set("externalName"))),
	never("only a LoadBalancer takes it", not(is("type", "LoadBalancer")),
		set("loadBalancerSourceRanges"), set("loadBalancerClass"), set("allocateLoadBalancerNodePorts"), set("healthCheckNodePort")),
	never("it needs externalTrafficPolicy: Local", not(is("externalTrafficPolicy", "Local")), set("healthCheckNodePort")),
	never("it needs sessionAffinity: ClientIP", not(is("sessionAffinity", "ClientIP")), set("sessionAffinityConfig")),
	func(j *judge) {
		kind := j.self.at("type")
		if policy := j.self.at("externalTrafficPolicy"); !policy.is("") && !kube.ReachableFromOutside(j.self.Node) {
			j.clash("the Service cannot be reached from outside", policy, kind)
		}
		if ranges := j.metadata.at("annotations", "service.beta.kubernetes.io/load-balancer-source-ranges"); !ranges.IsNull() && !kind.is("LoadBalancer") {
			j.clash("only a LoadBalancer takes it", ranges, kind)
		}
		for port := range j.self.at("ports").items() {
			if node := port.at("nodePort"); !node.is("", "0") && kind.is("", "ClusterIP") {
				j.clash("a ClusterIP Service has no node ports", node, kind)
			}
		}
	},
	servicePortsAreDistinct,
}

func servicePortsAreDistinct(j *judge) {
	ports := j.self.at("ports")
	var names, nodePorts []ref
	for port := range ports.items() {
		// A template's own port goes whole; on the object's, only what the template filled in.
		part := func(key string) ref {
			if port.Node.IsFromTemplate() {
				return port
			}
			return port.at(key)
		}
		if nameOf(port) == "" && ports.Len() > 1 {
			for other := range ports.items() {
				if other.Node != port.Node {
					j.clash("among several ports, each needs a name", port, other)
				}
			}
		}
		names, nodePorts = append(names, part("name")), append(nodePorts, part("nodePort"))
	}
	valueOf := func(key string) func(ref) string {
		return func(r ref) string { return cmp.Or(r.Get(key).Text(), r.Text()) }
	}
	j.unique("another port has this name", slices.Values(names), valueOf("name"))
	j.unique("another port has this node port", slices.Values(nodePorts), valueOf("nodePort"))
}

var ingressRules = []rule{func(j *judge) {
	class, annotation := j.self.at("ingressClassName"), j.metadata.at("annotations", "kubernetes.io/ingress.class")
	if !class.IsNull() && !annotation.IsNull() && class.Text() != annotation.Text() {
		j.clash("the class's annotation and its field must agree", class, annotation)
	}
}}

var autoscalerRules = []rule{func(j *judge) {
	if least, most := j.self.at("minReplicas"), j.self.at("maxReplicas"); !most.IsNull() && intOr(least, 1) > intOr(most, 0) {
		j.clash("minReplicas cannot be above maxReplicas", least, most)
	}
}}

// keysInOne is for two maps that fill one. Their values are secrets, so no warning shows them.
func keysInOne(first, second string) rule {
	return func(j *judge) {
		for _, member := range j.self.Get(first).Members() {
			a, b := j.self.at(first, member.Key), j.self.at(second, member.Key)
			if b.Node.IsFromTemplate() && !a.Node.IsFromTemplate() {
				j.clash(first+" has this key", b)
			} else if !b.IsNull() {
				j.clash(second+" has this key", a)
			}
		}
	}
}

var secretKeys = map[string][]string{
	"kubernetes.io/tls":              {"tls.crt", "tls.key"},
	"kubernetes.io/dockercfg":        {".dockercfg"},
	"kubernetes.io/dockerconfigjson": {".dockerconfigjson"},
	"kubernetes.io/ssh-auth":         {"ssh-privatekey"},
}

func secretHasItsKeys(j *judge) {
	for _, key := range secretKeys[j.self.Get("type").Text()] {
		if j.self.At("data", key).IsNull() && j.self.At("stringData", key).IsNull() {
			j.clash("this type needs the key "+key, j.self.at("type"))
		}
	}
}
