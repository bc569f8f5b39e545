package conflict

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// The rules in this file go beyond validation. They follow the scheduler's filters and the kubelet's
// admission, and keep a Pod from asking for a node that cannot exist.

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
	// nodeNameKey stands for a node's name among its labels. No label can have this key.
	nodeNameKey = "/name"
)

// stableLabels holds the beta labels of a node, which have the value of their successors.
var stableLabels = map[string]string{
	"beta.kubernetes.io/os":             corev1.LabelOSStable,
	"beta.kubernetes.io/arch":           corev1.LabelArchStable,
	corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
}

// demand is a value of the Pod that narrows down its nodes. A node must pass one of the terms.
type demand struct {
	value ref
	terms []selector
}

func demandOn(value ref, key string, r requirement) demand {
	term := selector{}
	term.addForNode(key, r)
	return demand{value, []selector{term}}
}

// addForNode is add for a node's label. A node may lack a beta label and still have its successor.
func (s selector) addForNode(key string, r requirement) {
	s.add(key, r)
	if stable := stableLabels[key]; stable != "" && r.operator != opDoesNotExist {
		s.add(stable, r)
	}
}

// fixes reports whether each term allows only one value of a label.
func (d demand) fixes(key string) bool {
	return len(d.terms) > 0 && !slices.ContainsFunc(d.terms, func(term selector) bool {
		return !slices.ContainsFunc(term[key], func(r requirement) bool { return r.operator == opIn && len(r.values) == 1 })
	})
}

func (s *scope) nodeAffinity() ref { return s.self.at("affinity", "nodeAffinity", required) }

// nodeSelection returns the entries of nodeSelector, and then the required node affinity.
func (s *scope) nodeSelection() []demand {
	var demands []demand
	nodeSelector := s.self.at("nodeSelector")
	for _, member := range nodeSelector.node.Members() {
		if !member.Value.IsNull() {
			demands = append(demands, demandOn(nodeSelector.member(member), member.Key, equalTo(member.Value.Text())))
		}
	}
	if affinity := s.nodeAffinity(); !affinity.node.IsNull() {
		demands = append(demands, demandOfAffinity(affinity))
	}
	return demands
}

func demandOfAffinity(affinity ref) demand {
	d := demand{value: unlessOverridden(affinity)}
	for _, written := range affinity.node.Get("nodeSelectorTerms").Items() {
		term := selector{}
		for _, expression := range written.Get("matchExpressions").Items() {
			term.addForNode(expression.TextOf("key"), requirementOf(expression))
		}
		for _, field := range written.Get("matchFields").Items() {
			term.add(nodeNameKey, requirementOf(field))
		}
		if len(term) > 0 { // No node passes an empty term.
			d.terms = append(d.terms, term)
		}
	}
	return d
}

// impliedDemands returns what the Pod asks of its node without selecting one.
func (s *scope) impliedDemands() []demand {
	var demands []demand
	// A kubelet refuses a Pod whose os, or whose own label of that name, is for another system.
	for _, system := range []ref{s.self.at("os", "name"), s.metadata.at("labels", corev1.LabelOSStable)} {
		if !system.node.IsNull() {
			demands = append(demands, demandOn(system, corev1.LabelOSStable, equalTo(system.node.Text())))
		}
	}
	// The scheduler passes over a node that is in no domain of the topology.
	for _, term := range slices.Concat(s.hardSpread(), s.requiredTerms("podAffinity")) {
		demands = append(demands, demandOn(term, term.node.TextOf("topologyKey"), requirement{operator: opExists}))
	}
	return demands
}

// someNodeCanFit takes the demands from the highest source down, and leaves out each one of a template
// that no node could meet together with those before it.
func someNodeCanFit(s *scope) {
	if !s.mayHaveRivalDemands() {
		return
	}
	demands := slices.Concat(s.impliedDemands(), s.nodeSelection())
	slices.SortStableFunc(demands, func(a, b demand) int { return cmp.Compare(s.rankOf(b.value), s.rankOf(a.value)) })
	nodes := nodeFilter{all: selector{}, oneOf: []selector{nil}}
	var kept []demand
	for _, d := range demands {
		if nodes.narrow(d) {
			kept = append(kept, d)
			continue
		}
		if !d.value.node.IsFromTemplate() {
			return // The object contradicts itself, with or without templates.
		}
		cause := causeAmong(kept, d)
		reason := "no node could match both"
		if system := s.self.node.At("os", "name"); system != nil && (system == cause.node || system == d.value.node) {
			reason = "the Pod and its node would have different systems"
		}
		s.conflict(reason, d.value, cause)
	}
}

// mayHaveRivalDemands spares the work for most Pods, which have at most a plain nodeSelector.
func (s *scope) mayHaveRivalDemands() bool {
	spec, system := s.self.node, s.metadata.node.At("labels", corev1.LabelOSStable)
	others := []*jsontree.Node{spec.Get("affinity"), spec.Get("topologySpreadConstraints"), spec.Get("os"), system}
	if slices.ContainsFunc(others, (*jsontree.Node).IsTouched) {
		return true
	}
	nodeSelector := spec.Get("nodeSelector")
	return nodeSelector.IsTouched() && (slices.ContainsFunc(others, func(other *jsontree.Node) bool { return other != nil }) ||
		slices.ContainsFunc(nodeSelector.Members(), func(entry jsontree.Member) bool { return stableLabels[entry.Key] != "" }))
}

// nodeFilter is what several demands ask together: a node must pass all, and one selector of oneOf.
type nodeFilter struct {
	all   selector
	oneOf []selector
}

// narrow adds a demand, unless no node would be left. Only one demand, the node affinity, can have several terms.
func (f *nodeFilter) narrow(d demand) bool {
	if len(d.terms) != 1 {
		possible := slices.DeleteFunc(slices.Clone(d.terms), func(term selector) bool { return !term.agreesWith(f.all) })
		if len(possible) > 0 {
			f.oneOf = possible
		}
		return len(possible) > 0
	}
	term := d.terms[0]
	possible := slices.DeleteFunc(slices.Clone(f.oneOf), func(other selector) bool { return !term.agreesWith(f.all, other) })
	if len(possible) == 0 {
		return false
	}
	f.oneOf = possible
	for key, all := range term {
		// Every term of one topology asks that its label exists, and the list must not grow with them.
		if asksNoMore := len(all) == 1 && all[0].operator == opExists && slices.ContainsFunc(f.all[key], requirement.needsLabel); !asksNoMore {
			f.all[key] = append(f.all[key], all...)
		}
	}
	return true
}

// causeAmong returns the demand that rules out the loser. If it takes several, it returns one that
// rules out a term of the loser, or that has several terms itself.
func causeAmong(kept []demand, loser demand) (cause ref) {
	for _, d := range kept {
		both := nodeFilter{all: selector{}, oneOf: []selector{nil}}
		if both.narrow(d) && !both.narrow(loser) {
			return d.value
		}
		if len(d.terms) > 1 || len(both.oneOf) < len(loser.terms) {
			cause = d.value
		}
	}
	return cause
}

// boundPodsKeepTheirNode leaves out what could only keep a Pod off the one node that it is for.
func boundPodsKeepTheirNode(s *scope) {
	spec := s.self.node
	if !spec.Get("nodeSelector").IsTouched() && !spec.Get("affinity").IsTouched() &&
		!spec.Get("topologySpreadConstraints").IsTouched() && !spec.Get("nodeName").IsTouched() {
		return
	}
	nodeName := s.self.at("nodeName")
	if reason, cause := s.pinnedBy(); reason != "" {
		for _, d := range s.nodeSelection() {
			s.conflict(reason, d.value, cause)
		}
		for _, value := range append(s.termsForTheScheduler(), nodeName) {
			s.conflict(reason, value, cause)
		}
	}
	if nodeName.is("") || s.wasScheduled() {
		return
	}
	for _, d := range s.nodeSelection() {
		if !s.fromOneTemplate(d.value, nodeName) {
			s.conflict("the Pod is bound to a node, whose kubelet refuses it unless the node matches", d.value, nodeName)
		}
	}
}

// pinnedBy says why the scheduler has no choice of node for this Pod, or returns "". A DaemonSet's own
// pod template is not pinned: its controller makes Pods only for the nodes that the template selects.
func (s *scope) pinnedBy() (reason string, cause ref) {
	if owner, _ := kube.ControllerOf(s.parent.node); owner.Kind == "DaemonSet" {
		return "a DaemonSet's Pod is bound to its node: to choose the nodes, set it on the DaemonSet", ref{}
	}
	affinity := s.nodeAffinity()
	if !affinity.node.IsNull() && !affinity.node.IsFromTemplate() && demandOfAffinity(affinity).fixes(nodeNameKey) {
		return "the Pod's affinity binds it to a node by name", affinity
	}
	return "", ref{}
}

// wasScheduled reports whether nodeName is the scheduler's answer to the stored Pod, and so no part of
// what was asked. Nobody owns a field that the scheduler has set.
func (s *scope) wasScheduled() bool {
	stored := s.resolver.storedPod
	if stored == nil && !s.metadata.at("uid").is("") {
		stored = s.parent.node // The commands drift and explain look at a stored Pod with no update.
	}
	spec := stored.Get("spec")
	name := spec.Get("nodeName")
	return name != nil && s.self.node.Get("nodeName").IsOwn() &&
		!authorship.OwnershipOf(stored).Field("spec", s.shape, spec).Field("nodeName", s.shape.Field("nodeName"), name).IsOwned()
}

// schedulerIsNotSkipped leaves out a template's nodeName where the object asks for something that only
// a scheduler provides.
func schedulerIsNotSkipped(s *scope) {
	nodeName := s.self.at("nodeName")
	if !nodeName.node.IsFromTemplate() {
		return
	}
	needs := slices.AppendSeq(s.termsForTheScheduler(), s.self.at("resourceClaims").items())
	if scheduler := s.self.at("schedulerName"); !scheduler.is("", corev1.DefaultSchedulerName) {
		needs = append(needs, scheduler)
	}
	for _, need := range needs {
		if !need.node.IsFromTemplate() {
			s.conflict("the Pod would skip the scheduler, which it needs", nodeName, need)
		}
	}
}

// rankOf puts the values that cannot be left out above those of every template.
func (s *scope) rankOf(value ref) int {
	if !value.node.IsFromTemplate() {
		return math.MaxInt
	}
	return s.resolver.rank(value.node.Origin())
}

// fromOneTemplate reports whether one template has both values, and so means them to go together.
func (s *scope) fromOneTemplate(a, b ref) bool {
	return a.node.IsFromTemplate() && s.rankOf(a) == s.rankOf(b)
}

// unlessOverridden makes a template's map count as an override's if an override has written inside
// it. Otherwise the override's value would be left out with it.
func unlessOverridden(value ref) ref {
	if value.node.IsFromTemplate() {
		if origin := overrideIn(value.node); origin != nil {
			value.node = value.node.WithOrigin(origin)
		}
	}
	return value
}

func overrideIn(node *jsontree.Node) *jsontree.Origin {
	if node.Provenance() == jsontree.FromOverride {
		return node.Origin()
	}
	var origin *jsontree.Origin
	for _, member := range node.Members() {
		origin = cmp.Or(origin, overrideIn(member.Value))
	}
	for _, item := range node.Items() {
		origin = cmp.Or(origin, overrideIn(item))
	}
	return origin
}
