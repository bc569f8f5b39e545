package registration

import (
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

const (
	// maxListBytes is the room that a list of names starts with. It is halved until the entries fit.
	maxListBytes = 16_000
	// maxUpdateBytes is the share of etcd's 1.5 MiB for the entries that hold those lists.
	maxUpdateBytes = 300_000
	// maxExpressionBytes is CEL's own limit.
	maxExpressionBytes = 100_000

	debugResource = "pods/ephemeralcontainers"
)

// updateBudget is smaller than that of creates, because a strict entry is registered twice for updates.
var updateBudget = budget{entries: 32, bytes: 100_000}

// copyKinds get their owner's annotations from a controller, the applied annotation included.
var copyKinds = []schema.GroupKind{{Group: "apps", Kind: "ReplicaSet"}, {Group: "apps", Kind: "ControllerRevision"}}

// kindGroup is the kinds that share a pair of update entries.
type kindGroup struct {
	name  string
	kinds []schema.GroupKind
	// ownNamesOnly says that other kinds' templates get named here, by mistake or by a controller.
	ownNamesOnly bool
}

func (c Config) kindGroups() []kindGroup {
	groups := []kindGroup{{name: "pods", kinds: []schema.GroupKind{podKind}}}
	targetedWorkloads, others := c.otherKinds()
	var shared []schema.GroupKind
	for _, kind := range slices.Concat(targetedWorkloads, others) {
		if slices.Contains(workloads, kind) || slices.Contains(copyKinds, kind) {
			groups = append(groups, kindGroup{name: strings.ToLower(kind.Kind) + "s", kinds: []schema.GroupKind{kind}, ownNamesOnly: true})
		} else {
			shared = append(shared, kind)
		}
	}
	if len(shared) > 0 {
		groups = append(groups, kindGroup{name: "objects", kinds: shared})
	}
	return groups
}

// updateHooks returns the entries for updates: those that read annotations, then those for policies
// with onUpdate Apply. Each tests what is cheapest first and within one expression, because the API
// server evaluates all of an entry's conditions, even after one is false.
func (c Config) updateHooks() []registrationv1.MutatingWebhook {
	if len(c.Updates) == 0 {
		return nil
	}
	templates := c.knownTemplates()
	for limit := maxListBytes; ; limit /= 2 {
		var hooks []registrationv1.MutatingWebhook
		for _, group := range c.kindGroups() {
			hooks = append(hooks, c.annotatedUpdateHooks(group, newNameTests(templates, group, limit))...)
		}
		if limit == 0 || updatesFit(hooks) {
			return slices.Concat(hooks, c.pastKindHooks(), c.applyPolicyHooks())
		}
	}
}

// pastKindHooks returns an entry for objects that have a template, in kinds that have none any more.
func (c Config) pastKindHooks() []registrationv1.MutatingWebhook {
	kinds := slices.DeleteFunc(slices.Clone(c.PastKinds), func(kind schema.GroupKind) bool {
		return kind == podKind || slices.Contains(c.Kinds, kind) || slices.Contains(copyKinds, kind)
	})
	if len(kinds) == 0 {
		return nil
	}
	sent := and(hasAnnotation("oldObject", v1alpha1.AppliedAnnotation), isUpdatable(kinds), changesContent(kinds[0]))
	return []registrationv1.MutatingWebhook{
		asLenient(c.updating("update-past-kinds", kinds, registrationv1.MatchCondition{Name: "has-a-template", Expression: sent})),
	}
}

func updatesFit(hooks []registrationv1.MutatingWebhook) bool {
	size := 0
	for _, hook := range hooks {
		for _, condition := range hook.MatchConditions {
			if len(condition.Expression) > maxExpressionBytes {
				return false
			}
			size += len(condition.Expression)
		}
	}
	return size <= maxUpdateBytes
}

// annotatedUpdateHooks returns the entries for objects that have a template or name one.
func (c Config) annotatedUpdateHooks(group kindGroup, names nameTests) []registrationv1.MutatingWebhook {
	// An object has only a template that was admitted for it, so an unknown name is one that is gone.
	// That does not hold where a controller copies the annotation.
	isCopy := slices.Contains(copyKinds, group.kinds[0])
	has := hasTemplate("oldObject", names.test(nameQuery{holds: knownTemplate.takesUpdates, ifUnknown: !isCopy}))
	claims := addsToApplied()
	if isCopy {
		claims = and(claims, hasTemplate("object", names.test(nameQuery{holds: func(knownTemplate) bool { return true }})))
	}
	newlyNames := and(c.changesNames(), c.namesTemplate(names.test(nameQuery{holds: knownTemplate.takesUpdates, ifUnknown: !group.ownNamesOnly})))
	applies := names.test(nameQuery{holds: knownTemplate.appliesAlways, isRare: true})
	sent := or(
		and(or(has, newlyNames, claims), changesContent(group.kinds[0])),
		hasTemplate("oldObject", applies),
		c.namesTemplate(applies),
	)

	lenientPolicy := names.test(nameQuery{holds: knownTemplate.blocksOnlyIfNamed, isRare: true})
	needsTemplate := or(
		hasTemplate("oldObject", names.test(nameQuery{holds: knownTemplate.blocksOnceApplied})),
		and(hasTemplate("oldObject", lenientPolicy), c.namesTemplate(lenientPolicy)),
		and(c.changesNames(), c.namesTemplate(names.test(nameQuery{holds: knownTemplate.blocksIfNamed}))),
		c.namesTemplate(names.test(nameQuery{holds: knownTemplate.blocksEveryUpdate, isRare: true})),
	)
	candidate := and(c.hasOurAnnotations(), isUpdatable(group.kinds))
	blocked := and(candidate, needsTemplate, mayBeBlocked(group.kinds[0]))

	// The lenient entry comes first, or it would take the strict one's result for another write to send.
	hooks := []registrationv1.MutatingWebhook{
		asLenient(c.updating("update-"+group.name+"-ignore", group.kinds,
			registrationv1.MatchCondition{Name: "concerns-a-template", Expression: and(candidate, sent)},
			registrationv1.MatchCondition{Name: "is-not-sent-later", Expression: not(blocked)})),
		c.updating("update-"+group.name+"-fail", group.kinds, registrationv1.MatchCondition{Name: "needs-a-template", Expression: blocked}),
	}
	if group.kinds[0] == podKind {
		debug := asLenient(c.updating("debug", nil,
			registrationv1.MatchCondition{Name: "concerns-a-template", Expression: and(candidate, or(has, c.namesTemplate(applies)))}))
		debug.Rules = []registrationv1.RuleWithOperations{debugRule()}
		hooks = append(hooks, debug)
	}
	return hooks
}

// applyPolicies returns the policies that select stored objects too.
func (c Config) applyPolicies() (cluster, tenants []Policy) {
	templates := c.knownTemplates()
	c.Policies = slices.DeleteFunc(slices.Clone(c.Policies), func(policy Policy) bool {
		return !templates[templateID{namespace: policy.Namespace, name: policy.Name}].appliesAlways()
	})
	return c.splitPolicies()
}

// applyPolicyHooks returns a lenient entry for each entry of the plan, and for a strict one a second
// that takes over the writes which an outage may block.
func (c Config) applyPolicyHooks() []registrationv1.MutatingWebhook {
	cluster, tenants := c.applyPolicies()
	entries, _ := planPolicies(cluster, updateBudget)
	entries = append(entries, planTenants(tenants)...)
	sortEntries(entries)

	var hooks []registrationv1.MutatingWebhook
	names := entryNames{}
	for _, e := range entries {
		name, kinds := "update-"+names.next(e), []schema.GroupKind{e.class.kind}
		hook := func(name, writes string) registrationv1.MutatingWebhook {
			selected := and(isUpdatable(kinds), not(hasPolicyOf(e.class, cluster)), "("+anyOf(e.terms)+")", writes)
			hook := c.updating(name, kinds, registrationv1.MatchCondition{Name: "is-selected", Expression: selected})
			hook.NamespaceSelector.MatchExpressions = c.namespacesOf(e)
			return hook
		}
		lenient := asLenient(hook(name, alwaysTrue))
		if !e.class.lenient {
			lenient = asLenient(hook(name+"-exempt", or(isSubresource, not(mayBeBlocked(e.class.kind)))))
		}
		if e.class.kind == podKind {
			lenient.Rules = append(lenient.Rules, debugRule())
		}
		hooks = append(hooks, lenient)
		if !e.class.lenient {
			hooks = append(hooks, hook(name, mayBeBlocked(e.class.kind)))
		}
	}
	return hooks
}

// hasPolicyOf returns CEL for objects that are sent anyway, and at least as strictly, because they
// have one of the class's policies. It only saves a call, so it may leave names out.
func hasPolicyOf(class entryClass, policies []Policy) string {
	var names []string
	for _, policy := range policies {
		if policy.Kind == class.kind && (class.lenient || !policy.lenient()) {
			names = append(names, policy.Name)
		}
	}
	return hasTemplate("oldObject", isIn("name", firstThatFit(sortedSet(names), maxRepeatedBytes/2)))
}

// isUpdatable returns CEL that is false for what is never sent: a mirror Pod, an object that is being
// deleted, and another kind of a custom kind's group.
func isUpdatable(kinds []schema.GroupKind) string {
	test := "!has(oldObject.metadata.deletionTimestamp)"
	if kinds[0] == podKind {
		return and(test, notMirror.Expression)
	}
	if slices.ContainsFunc(kinds, func(kind schema.GroupKind) bool { return !scheme.Scheme.IsGroupRegistered(kind.Group) }) {
		return and(test, isOneOf(kinds).Expression)
	}
	return test
}

func (c Config) updating(name string, kinds []schema.GroupKind, conditions ...registrationv1.MatchCondition) registrationv1.MutatingWebhook {
	hook := c.mutating(name, kinds, conditions...)
	hook.Rules = rules([]registrationv1.OperationType{registrationv1.Update}, kinds)
	return hook
}

func debugRule() registrationv1.RuleWithOperations {
	return rule([]registrationv1.OperationType{registrationv1.Update}, podKind.Group, debugResource)
}
