package conflict

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// The rules in this file are for the terms that place a Pod by other Pods: those of pod affinity and
// anti-affinity, and spread constraints. All three have a topologyKey, a labelSelector and matchLabelKeys.

// requiredTerms returns the required terms of podAffinity or podAntiAffinity.
func (s *scope) requiredTerms(kind string) []ref {
	var terms []ref
	for term := range s.self.at("affinity", kind, required).items() {
		terms = append(terms, unlessOverridden(term))
	}
	return terms
}

// hardSpread returns the spread constraints that can keep the Pod waiting.
func (s *scope) hardSpread() []ref {
	var constraints []ref
	for constraint := range s.self.at("topologySpreadConstraints").items() {
		if constraint.at("whenUnsatisfiable").is("DoNotSchedule") {
			constraints = append(constraints, unlessOverridden(constraint))
		}
	}
	return constraints
}

// termsForTheScheduler returns every term that can keep the Pod waiting. A kubelet reads none of them.
func (s *scope) termsForTheScheduler() []ref {
	return slices.Concat(s.requiredTerms("podAffinity"), s.requiredTerms("podAntiAffinity"), s.hardSpread())
}

// readsOwnLabels reports whether a Pod's labels can conflict with its spec.
func readsOwnLabels(labels, spec *jsontree.Node) bool {
	return hasTerms(spec) || labels.Get(corev1.LabelOSStable) != nil
}

// hasTerms reports whether a pod spec has anything that the rules in this file look at. Most have not.
func hasTerms(spec *jsontree.Node) bool {
	return spec.Get("affinity") != nil || spec.Get("topologySpreadConstraints") != nil
}

// writtenSelector returns a term's labelSelector.
func writtenSelector(term *jsontree.Node) selector {
	written := selector{}
	for _, label := range term.At("labelSelector", "matchLabels").Members() {
		written.add(label.Key, equalTo(label.Value.Text()))
	}
	for _, expression := range term.At("labelSelector", "matchExpressions").Items() {
		written.add(expression.TextOf("key"), requirementOf(expression))
	}
	return written
}

// fullSelector adds to a term's labelSelector what the API server makes of the Pod's own labels.
func (s *scope) fullSelector(term *jsontree.Node) selector {
	full := writtenSelector(term)
	for field, operator := range map[string]string{"matchLabelKeys": opIn, "mismatchLabelKeys": opNotIn} {
		for _, key := range term.Get(field).Items() {
			if label := s.metadata.node.At("labels", key.Text()); !label.IsNull() {
				full.add(key.Text(), requirement{operator, []string{label.Text()}})
			}
		}
	}
	return full
}

// canSelectItself reports whether a term has a selector, and is known to look in the Pod's own namespace.
func canSelectItself(term *jsontree.Node) bool {
	isOwnNamespace := term.Get("namespaces").Len() == 0 && term.Get("namespaceSelector").IsNull()
	return !term.Get("labelSelector").IsNull() && (isOwnNamespace || isForAllNamespaces(term))
}

func isForAllNamespaces(term *jsontree.Node) bool {
	namespaces := term.Get("namespaceSelector")
	return !namespaces.IsNull() && namespaces.Get("matchLabels").Len()+namespaces.Get("matchExpressions").Len() == 0
}

// selectsItself reports whether a term counts the Pod's replicas.
func (s *scope) selectsItself(term ref) bool {
	return canSelectItself(term.node) && s.fullSelector(term.node).selects(s.metadata.node.Get("labels"))
}

// newLabel returns one of the Pod's labels, or an absent value if the stored Pod has it. The API server
// has written such a label into the stored selectors, where it would seem to conflict with itself.
func (s *scope) newLabel(key string) ref {
	if s.resolver.storedPod.At("metadata", "labels", key) != nil {
		return ref{}
	}
	return s.metadata.at("labels", key)
}

// labelKeysFitTheirSelector looks at the requirement that the API server adds to a selector for each
// label in matchLabelKeys and mismatchLabelKeys.
func labelKeysFitTheirSelector(s *scope) {
	if !hasTerms(s.self.node) {
		return
	}
	check := func(item ref, term *jsontree.Node) {
		if term.Get("matchLabelKeys") == nil && term.Get("mismatchLabelKeys") == nil {
			return
		}
		item, written := unlessOverridden(item), writtenSelector(term)
		for _, key := range term.Get("matchLabelKeys").Items() {
			if label := s.newLabel(key.Text()); !label.node.IsNull() && written[key.Text()] != nil {
				s.conflict("a label cannot be in both matchLabelKeys and labelSelector", item, label)
			}
		}
		// The API server accepts these in both, and "another tenant than mine" is written that way.
		for _, key := range term.Get("mismatchLabelKeys").Items() {
			label := s.newLabel(key.Text())
			if !label.node.IsNull() && !canAllHold(append(written[key.Text()], requirement{opNotIn, []string{label.node.Text()}})) {
				s.conflict("mismatchLabelKeys would rule out every Pod that labelSelector selects", item, label)
			}
		}
	}
	for constraint := range s.self.at("topologySpreadConstraints").items() {
		check(constraint, constraint.node)
	}
	for _, kind := range []string{"podAffinity", "podAntiAffinity"} {
		for term := range s.self.at("affinity", kind, required).items() {
			check(term, term.node)
		}
		for weighted := range s.self.at("affinity", kind, preferred).items() {
			check(weighted, weighted.node.Get("podAffinityTerm"))
		}
	}
}

// ownTermsKeepTheirPods leaves out a label that takes the Pod out of one of the object's own terms, or
// that puts it into its own anti-affinity. Either changes where its replicas may go.
func ownTermsKeepTheirPods(s *scope) {
	labels := s.metadata.node.Get("labels")
	if !labels.IsTouched() || !hasTerms(s.self.node) {
		return
	}
	added := slices.DeleteFunc(slices.Clone(labels.Members()), func(label jsontree.Member) bool { return !label.Value.IsFromTemplate() })
	// Only the object's own terms count, and only those that read a template's label.
	isConcerned := func(term ref) bool {
		written := writtenSelector(term.node)
		return !term.node.IsFromTemplate() && slices.ContainsFunc(added, func(label jsontree.Member) bool { return written[label.Key] != nil })
	}
	for _, term := range s.termsForTheScheduler() {
		if !isConcerned(term) || !canSelectItself(term.node) {
			continue
		}
		for _, label := range s.labelsThatDeselect(term) {
			s.conflict("the Pod's own selector would no longer select it", label, term)
		}
	}
	for _, term := range s.requiredTerms("podAntiAffinity") {
		if !isConcerned(term) || !s.selectsItself(term) {
			continue
		}
		values, written := []ref{term}, writtenSelector(term.node)
		for _, label := range added {
			if slices.ContainsFunc(written[label.Key], requirement.needsLabel) {
				values = append(values, s.newLabel(label.Key))
			}
		}
		s.conflict("the Pod's anti-affinity would keep its replicas away from each other", values...)
	}
}

// labelsThatDeselect returns the templates' labels that a term rules out, if it selects the Pod without them.
func (s *scope) labelsThatDeselect(term ref) []ref {
	var ruledOut []ref
	labels, written := s.metadata.node.Get("labels"), writtenSelector(term.node)
	rest := labels.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		fails := func(r requirement) bool { return !r.holdsFor(value) }
		if !slices.ContainsFunc(written[key], fails) || !s.newLabel(key).node.IsFromTemplate() {
			return value
		}
		ruledOut = append(ruledOut, s.newLabel(key))
		return nil
	})
	if !written.selects(rest) {
		return nil
	}
	return ruledOut
}

// togetherIsNotApart finds a pod affinity that keeps Pods in one domain, while another term keeps the
// same Pods out of it.
func togetherIsNotApart(s *scope) {
	if !s.self.node.Get("affinity").IsTouched() && !s.self.node.Get("topologySpreadConstraints").IsTouched() {
		return
	}
	affinity, antiAffinity, spreads := s.requiredTerms("podAffinity"), rivalsOf(s.requiredTerms("podAntiAffinity")), rivalsOf(s.hardSpread())
	for _, together := range affinity {
		// Pods on one node are in one domain of every topology.
		sharesDomain := func(apart ref) bool {
			return together.at("topologyKey").is(apart.node.TextOf("topologyKey"), corev1.LabelHostname)
		}
		for _, apart := range antiAffinity.against(together) {
			if sharesDomain(apart) && s.selectsAllOf(apart.node, together.node) {
				s.conflict("the Pod would have to be near the Pods that it must avoid", apart, together)
			}
		}
		for _, spread := range spreads.against(together) {
			if sharesDomain(spread) && !s.fromOneTemplate(spread, together) && s.selectsItself(together) && s.selectsItself(spread) {
				s.conflict("the Pod's replicas would have to stay together and spread out", spread, together)
			}
		}
	}
}

// rivals are the values that a rule compares with each of some others. Two of the object's own values
// cannot lose to each other, and to compare all such pairs would take seconds in a large Pod.
type rivals struct{ all, fromTemplates []ref }

func rivalsOf(values []ref) rivals {
	return rivals{values, slices.DeleteFunc(slices.Clone(values), func(value ref) bool { return !value.node.IsFromTemplate() })}
}

// against returns the rivals that can conflict with a value.
func (r rivals) against(value ref) []ref {
	if value.node.IsFromTemplate() {
		return r.all
	}
	return r.fromTemplates
}

// selectsAllOf reports whether the wide term selects every Pod that the narrow one does.
func (s *scope) selectsAllOf(wide, narrow *jsontree.Node) bool {
	isSame := func(field string) bool { return jsontree.Equal(wide.Get(field), narrow.Get(field)) }
	return (isForAllNamespaces(wide) || isSame("namespaces") && isSame("namespaceSelector")) &&
		!wide.Get("labelSelector").IsNull() && s.fullSelector(narrow).implies(s.fullSelector(wide))
}

// replicasHaveRoom finds a Pod that is held to one domain, such as a zone, while its replicas need others.
func replicasHaveRoom(s *scope) {
	spec := s.self.node
	if !hasTerms(spec) || !spec.Get("nodeSelector").IsTouched() && !spec.Get("affinity").IsTouched() && !spec.Get("topologySpreadConstraints").IsTouched() {
		return
	}
	// An ordinary spread constraint counts only the domains that the Pod may use, so one is enough.
	needSeveral := slices.DeleteFunc(s.hardSpread(), func(spread ref) bool {
		return intOr(spread.at("minDomains"), 1) <= 1 && !spread.at("nodeAffinityPolicy").is("Ignore")
	})
	needSeveral = append(needSeveral, s.requiredTerms("podAntiAffinity")...)
	needSeveral = slices.DeleteFunc(needSeveral, func(term ref) bool { return !s.selectsItself(term) })
	if len(needSeveral) == 0 {
		return
	}
	terms := rivalsOf(needSeveral)
	for _, d := range s.nodeSelection() {
		for _, term := range terms.against(d.value) {
			if key := term.node.TextOf("topologyKey"); d.fixes(key) && !s.fromOneTemplate(d.value, term) {
				s.conflict("the Pod's replicas need more than one value of "+key, d.value, term)
			}
		}
	}
}
