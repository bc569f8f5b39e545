package conflict

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// isExact reports whether a resource cannot be overcommitted.
func isExact(name string) bool {
	return kube.IsHugePages(name) || strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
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
	if !resources.Node.IsTouched() {
		return
	}
	requests, limits := resources.at("requests"), resources.at("limits")
	for _, member := range requests.Members() {
		request, limit := requests.at(member.Key), limits.at(member.Key)
		switch {
		case limit.IsNull() && isExact(member.Key):
			j.clash("this resource needs a limit equal to its request", request)
		case limit.IsNull():
		case kube.Exceeds(request.Node, limit.Node):
			j.clash("the request would be above the limit", limit, request)
		case isExact(member.Key) && kube.Exceeds(limit.Node, request.Node):
			j.clash("this resource needs a limit equal to its request", request, limit)
		}
	}
	if requests.Get("cpu") != nil || requests.Get("memory") != nil || limits.Get("cpu") != nil || limits.Get("memory") != nil {
		return
	}
	for _, member := range limits.Members() {
		if kube.IsHugePages(member.Key) {
			j.clash("huge pages need cpu or memory beside them", limits.at(member.Key))
		}
	}
}

// containersFitThePod holds the containers against pod-level resources.
func containersFitThePod(j *judge) {
	pod := j.self.at("resources")
	for _, member := range pod.Get("limits").Members() {
		for _, container := range j.containers[j.inits:] {
			if limit := container.at("resources", "limits", member.Key); kube.Exceeds(limit.Node, member.Value) {
				j.clash("a container's limit would be above the Pod's", limit, pod.at("limits", member.Key))
			}
		}
	}
	if j.found || pod.IsNull() {
		return
	}
	names := []string{"cpu", "memory"}
	for _, member := range slices.Concat(kube.PodLimits(j.self.Node).Members(), pod.Get("requests").Members()) {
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
	most, ok := kube.ParseQuantity(bound.Text())
	if pod.At("requests", name).IsNull() && j.shape.Kind() == kube.Pod.Kind && j.Arrival != authorship.Admitted {
		if derived, found := kube.DerivedPodRequest(j.self.Base(), name); found && (!ok || derived.Cmp(most) < 0) {
			most, ok, bound = derived, true, ref{}
		}
	}
	if !ok {
		return
	}
	if own, shares := j.requested(name, (*jsontree.Node).IsFromTemplate); own.Cmp(most) > 0 {
		j.clash(why, append(shares, bound)...)
	} else if all, shares := j.requested(name, nil); all.Cmp(most) > 0 {
		slices.Reverse(shares)
		j.clash(why, append(shares, bound)...)
	}
}

// keepDerivedPodRequests writes out a pod-level request that the API server derives before any
// webhook runs, where it would derive another from the merged containers.
func keepDerivedPodRequests(holder *jsontree.Node, key string) *jsontree.Node {
	spec := holder.Get(key)
	for _, name := range []string{"cpu", "memory"} {
		before, derived := kube.DerivedPodRequest(spec.Base(), name)
		if !derived || !spec.At("resources", "requests", name).IsNull() {
			continue
		}
		if after, _ := kube.DerivedPodRequest(spec, name); after.Cmp(before) != 0 {
			holder = holder.WithAt([]string{key, "resources", "requests", name}, jsontree.NewString(before.String()))
		}
	}
	return holder
}

func (j *judge) requested(name string, skip func(*jsontree.Node) bool) (resource.Quantity, []ref) {
	peak, positions := kube.PeakRequest(j.self.Node, name, skip)
	var shares []ref
	for _, i := range positions {
		shares = append(shares, j.containers[i].at("resources", "requests", name).or(j.containers[i].at("resources", "limits", name)))
	}
	return peak, shares
}
