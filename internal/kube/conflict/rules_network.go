package conflict

import (
	"cmp"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/kube"
)

var serviceRules = []rule{
	never("a headless Service has no outside address", is("clusterIP", "None"), is("type", "NodePort", "LoadBalancer")),
	never("an ExternalName Service has no address", is("type", "ExternalName"),
		set("clusterIP"), set("clusterIPs"), set("ipFamilies"), set("ipFamilyPolicy"), not(set("externalName"))),
	never("only a LoadBalancer takes it", not(is("type", "LoadBalancer")),
		set("loadBalancerSourceRanges"), set("loadBalancerClass"), set("allocateLoadBalancerNodePorts"), set("healthCheckNodePort")),
	never("it needs externalTrafficPolicy: Local", not(is("externalTrafficPolicy", "Local")), set("healthCheckNodePort")),
	never("it needs sessionAffinity: ClientIP", not(is("sessionAffinity", "ClientIP")), set("sessionAffinityConfig")),
	ruleFunc(settingsFitTheServiceType),
	ruleFunc(servicePortsAreDistinct),
}

func settingsFitTheServiceType(s *scope) {
	kind := s.self.at("type")
	if policy := s.self.at("externalTrafficPolicy"); !policy.is("") && !kube.ReachableFromOutside(s.self.node) {
		s.conflict("the Service cannot be reached from outside", policy, kind)
	}
	if ranges := s.metadata.at("annotations", "service.beta.kubernetes.io/load-balancer-source-ranges"); !ranges.node.IsNull() && !kind.is("LoadBalancer") {
		s.conflict("only a LoadBalancer takes it", ranges, kind)
	}
	for port := range s.self.at("ports").items() {
		if node := port.at("nodePort"); !node.is("", "0") && kind.is("", "ClusterIP") {
			s.conflict("a ClusterIP Service has no node ports", node, kind)
		}
	}
}

func servicePortsAreDistinct(s *scope) {
	ports := s.self.at("ports")
	var names, nodePorts []ref
	for port := range ports.items() {
		// A template's own port goes whole; on the object's, only what the template filled in.
		part := func(key string) ref {
			if port.node.IsFromTemplate() {
				return port
			}
			return port.at(key)
		}
		if nameOf(port) == "" && ports.node.Len() > 1 {
			for other := range ports.items() {
				if other.node != port.node {
					s.conflict("among several ports, each needs a name", port, other)
				}
			}
		}
		names, nodePorts = append(names, part("name")), append(nodePorts, part("nodePort"))
	}
	valueOf := func(key string) func(ref) string {
		return func(r ref) string { return cmp.Or(r.node.Get(key).Text(), r.node.Text()) }
	}
	s.unique("another port has this name", slices.Values(names), valueOf("name"))
	s.unique("another port has this node port", slices.Values(nodePorts), valueOf("nodePort"))
}

var ingressRules = []rule{
	ruleFunc(ingressClassesAgree),
}

func ingressClassesAgree(s *scope) {
	class, annotation := s.self.at("ingressClassName"), s.metadata.at("annotations", "kubernetes.io/ingress.class")
	if !class.node.IsNull() && !annotation.node.IsNull() && class.node.Text() != annotation.node.Text() {
		s.conflict("the class's annotation and its field must agree", class, annotation)
	}
}
