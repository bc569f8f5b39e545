package conflict

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// isExact reports whether a resource cannot be overcommitted.
func isExact(name string) bool {
	return kube.IsHugePages(name) || strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
}

func resourceClaimsExist(s *scope) {
	for _, container := range s.containers {
		for claim := range container.at("resources", "claims").items() {
			if named(s.self.at("resourceClaims"), nameOf(claim)).node.IsNull() {
				s.conflict("the Pod has no resource claim "+nameOf(claim), claim)
			}
		}
	}
	s.conflict("only containers take claims", s.self.at("resources", "claims"))
}

func resourcesAgree(s *scope) {
	for _, container := range s.containers {
		s.requestsFitLimits(container.at("resources"))
	}
	s.requestsFitLimits(s.self.at("resources"))
}

// resourceRules are for a CRD's copy of the type, outside any pod spec.
var resourceRules = []rule{ruleFunc(ownRequestsFitLimits)}

func ownRequestsFitLimits(s *scope) { s.requestsFitLimits(s.self) }

func (s *scope) requestsFitLimits(resources ref) {
	if !resources.node.IsTouched() {
		return
	}
	requests, limits := resources.at("requests"), resources.at("limits")
	for _, member := range requests.node.Members() {
		request, limit := requests.at(member.Key), limits.at(member.Key)
		switch {
		case limit.node.IsNull() && isExact(member.Key):
			s.conflict("this resource needs a limit equal to its request", request)
		case kube.Exceeds(request.node, limit.node):
			s.conflict("the request would be above the limit", limit, request)
		case isExact(member.Key) && kube.Exceeds(limit.node, request.node):
			s.conflict("this resource needs a limit equal to its request", request, limit)
		}
	}
	if requests.node.Get("cpu") != nil || requests.node.Get("memory") != nil || limits.node.Get("cpu") != nil || limits.node.Get("memory") != nil {
		return
	}
	for _, member := range limits.node.Members() {
		if kube.IsHugePages(member.Key) {
			s.conflict("huge pages need cpu or memory beside them", limits.at(member.Key))
		}
	}
}

// containersFitThePod holds the containers against pod-level resources.
func containersFitThePod(s *scope) {
	pod := s.self.at("resources")
	for _, member := range pod.node.Get("limits").Members() {
		for _, container := range s.containers[s.initCount:] {
			if limit := container.at("resources", "limits", member.Key); kube.Exceeds(limit.node, member.Value) {
				s.conflict("a container's limit would be above the Pod's", limit, pod.at("limits", member.Key))
			}
		}
	}
	if s.found.any || pod.node.IsNull() {
		return
	}
	names := []string{"cpu", "memory"}
	for _, member := range slices.Concat(kube.PodLimits(s.self.node).Members(), pod.node.Get("requests").Members()) {
		if !slices.Contains(names, member.Key) {
			names = append(names, member.Key)
		}
	}
	for _, name := range names {
		s.requestsFitThePod(pod, name)
	}
}

// requestsFitThePod holds the containers' requests for one resource against what the Pod has.
func (s *scope) requestsFitThePod(pod ref, name string) {
	const reason = "the containers would request more than the Pod has"
	bound := pod.at("requests", name).or(pod.at("limits", name))
	most, ok := kube.ParseQuantity(bound.node.Text())
	if pod.node.At("requests", name).IsNull() && s.resolver.precedesDerivedPodRequests(s.shape) {
		if derived, found := kube.DerivedPodRequest(s.self.node.Base(), name); found && (!ok || derived.Cmp(most) < 0) {
			most, ok, bound = derived, true, ref{}
		}
	}
	if !ok {
		return
	}
	if own, atPeak := kube.PeakRequest(s.self.node, name, (*jsontree.Node).IsFromTemplate); own.Cmp(most) > 0 {
		s.conflict(reason, append(s.requestsOf(atPeak, name), bound)...)
	} else if all, atPeak := kube.PeakRequest(s.self.node, name, nil); all.Cmp(most) > 0 {
		slices.Reverse(atPeak) // The last container's request goes first.
		s.conflict(reason, append(s.requestsOf(atPeak, name), bound)...)
	}
}

// precedesDerivedPodRequests reports whether the object is a Pod from a file, to which the API server
// would give pod-level requests before it called the webhook.
func (r *resolver) precedesDerivedPodRequests(shape kube.Shape) bool {
	return shape.Kind() == kube.Pod.Kind && r.arrival != authorship.Admitted && !shape.Server().DerivesPodResourcesLate()
}

// keepDerivedPodRequests writes out a pod-level request that the API server derives before any
// webhook runs, where it would derive another from the merged containers.
func keepDerivedPodRequests(parent *jsontree.Node, key string) *jsontree.Node {
	spec := parent.Get(key)
	for _, name := range []string{"cpu", "memory"} {
		before, derived := kube.DerivedPodRequest(spec.Base(), name)
		if !derived || !spec.At("resources", "requests", name).IsNull() {
			continue
		}
		if after, _ := kube.DerivedPodRequest(spec, name); after.Cmp(before) != 0 {
			parent = parent.WithAt([]string{key, "resources", "requests", name}, jsontree.NewString(before.String()))
		}
	}
	return parent
}

// requestsOf returns what the containers at these positions request of a resource.
func (s *scope) requestsOf(positions []int, name string) []ref {
	var requests []ref
	for _, i := range positions {
		resources := s.containers[i].at("resources")
		requests = append(requests, resources.at("requests", name).or(resources.at("limits", name)))
	}
	return requests
}
