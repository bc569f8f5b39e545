package kube

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func exceeds(a, b *jsontree.Node) bool {
	x, okX := quantityOf(a)
	y, okY := quantityOf(b)
	return okX && okY && x.Cmp(y) > 0
}

func isHugePages(name string) bool { return strings.HasPrefix(name, "hugepages-") }

// isExact reports whether a resource cannot be overcommitted.
func isExact(name string) bool {
	return isHugePages(name) || strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
}

func resourceClaimsExist(j *judge) {
	for _, container := range j.containers {
		for claim := range container.at("resources", "claims").items() {
			if named(j.self.at("resourceClaims"), nameOf(claim)).IsNull() {
				j.clash("the Pod has no resource claim "+nameOf(claim), claim)
			}
		}
	}
	j.clash("only containers take claims", j.self.at("resources", "claims"))
}

func resourcesAgree(j *judge) {
	for _, container := range j.containers {
		j.requestsFitLimits(container.at("resources"))
	}
	j.requestsFitLimits(j.self.at("resources"))
}

// resourceRules are for a CRD's copy of the type, outside any pod spec.
var resourceRules = []rule{func(j *judge) { j.requestsFitLimits(j.self) }}

func (j *judge) requestsFitLimits(resources ref) {
	if !touched(resources.Node) {
		return
	}
	requests, limits := resources.at("requests"), resources.at("limits")
	for _, member := range requests.Members() {
		request, limit := requests.at(member.Key), limits.at(member.Key)
		switch {
		case limit.IsNull() && isExact(member.Key):
			j.clash("this resource needs a limit equal to its request", request)
		case limit.IsNull():
		case exceeds(request.Node, limit.Node):
			j.clash("the request would be above the limit", limit, request)
		case isExact(member.Key) && exceeds(limit.Node, request.Node):
			j.clash("this resource needs a limit equal to its request", request, limit)
		}
	}
	if requests.Get("cpu") != nil || requests.Get("memory") != nil || limits.Get("cpu") != nil || limits.Get("memory") != nil {
		return
	}
	for _, member := range limits.Members() {
		if isHugePages(member.Key) {
			j.clash("huge pages need cpu or memory beside them", limits.at(member.Key))
		}
	}
}

// containersFitThePod holds the containers against pod-level resources.
func containersFitThePod(j *judge) {
	pod := j.self.at("resources")
	for _, member := range pod.Get("limits").Members() {
		for _, container := range j.containers[j.inits:] {
			if limit := container.at("resources", "limits", member.Key); exceeds(limit.Node, member.Value) {
				j.clash("a container's limit would be above the Pod's", limit, pod.at("limits", member.Key))
			}
		}
	}
	if j.found || pod.IsNull() {
		return
	}
	names := []string{"cpu", "memory"}
	for _, member := range slices.Concat(podLimits(j.self.Node).Members(), pod.Get("requests").Members()) {
		if !slices.Contains(names, member.Key) {
			names = append(names, member.Key)
		}
	}
	for _, name := range names {
		j.requestsFitThePod(pod, name)
	}
}

func (j *judge) requestsFitThePod(pod ref, name string) {
	const why = "the containers would request more than the Pod has"
	bound := pod.at("requests", name).or(pod.at("limits", name))
	most, ok := quantityOf(bound.Node)
	if pod.At("requests", name).IsNull() && j.shape.kind == Pod.Kind && j.Arrival != Admitted {
		if derived, found := derivedPodRequest(j.self.Base(), name); found && (!ok || derived.Cmp(most) < 0) {
			most, ok, bound = derived, true, ref{}
		}
	}
	if !ok {
		return
	}
	if own, shares := requested(j.containers, j.inits, name, false); own.Cmp(most) > 0 {
		j.clash(why, append(shares, bound)...)
	} else if all, shares := requested(j.containers, j.inits, name, true); all.Cmp(most) > 0 {
		slices.Reverse(shares)
		j.clash(why, append(shares, bound)...)
	}
}

// derivedPodRequest is the pod-level request that Kubernetes gives a spec with pod-level limits.
func derivedPodRequest(spec *jsontree.Node, name string) (resource.Quantity, bool) {
	limits := podLimits(spec)
	if limits.Len() == 0 {
		return resource.Quantity{}, false
	}
	containers, inits := containersOf(spec)
	if total, shares := requested(containers, inits, name, true); len(shares) > 0 && !isHugePages(name) {
		return total, true
	}
	return quantityOf(limits.Get(name))
}

func containersOf(spec *jsontree.Node) (containers []ref, inits int) {
	containers = slices.Collect(ref{Node: spec.Get("initContainers")}.items())
	return slices.AppendSeq(containers, ref{Node: spec.Get("containers")}.items()), len(containers)
}

// podLimits are the pod-level limits, with those that Kubernetes derives from the containers' huge
// pages once a Pod has any pod-level resources.
func podLimits(spec *jsontree.Node) *jsontree.Node {
	limits, requests := spec.At("resources", "limits"), spec.At("resources", "requests")
	if limits.Len()+requests.Len() == 0 {
		return nil
	}
	containers, inits := containersOf(spec)
	for _, container := range containers {
		for _, member := range container.At("resources", "limits").Members() {
			if isHugePages(member.Key) && limits.Get(member.Key) == nil && requests.Get(member.Key) == nil {
				total, _ := requested(containers, inits, member.Key, true)
				limits = limits.With(member.Key, jsontree.NewString(total.String()))
			}
		}
	}
	return limits
}

// keepDerivedPodRequests writes out a pod-level request that the API server derives before any
// webhook runs, where it would derive another from the merged containers.
func keepDerivedPodRequests(holder *jsontree.Node, key string) *jsontree.Node {
	spec := holder.Get(key)
	for _, name := range []string{"cpu", "memory"} {
		before, derived := derivedPodRequest(spec.Base(), name)
		if !derived || !spec.At("resources", "requests", name).IsNull() {
			continue
		}
		if after, _ := derivedPodRequest(spec, name); after.Cmp(before) != 0 {
			holder = holder.WithAt([]string{key, "resources", "requests", name}, jsontree.NewString(before.String()))
		}
	}
	return holder
}

// requested is the most that the containers request at any one time, and the values that make it up.
func requested(containers []ref, inits int, name string, withTemplates bool) (most resource.Quantity, shares []ref) {
	var running resource.Quantity
	var runningShares []ref
	for i, container := range containers {
		share := container.at("resources", "requests", name).or(container.at("resources", "limits", name))
		amount, ok := quantityOf(share.Node)
		if !ok || !withTemplates && fromTemplate(share.Node) {
			continue
		}
		amount.Add(running)
		now := append(slices.Clip(runningShares), share)
		if i >= inits || container.Get("restartPolicy").Text() == "Always" {
			running, runningShares = amount.DeepCopy(), now
		}
		if shares == nil || amount.Cmp(most) > 0 {
			most, shares = amount, now
		}
	}
	return most, shares
}
