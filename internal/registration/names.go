package registration

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// maxTenantBytes is the most that one namespace's names take of a list.
const maxTenantBytes = 1000

// Template is what the registration of updates needs to know of a template, for one of its kinds.
type Template struct {
	// Namespace is empty for all but BaseTemplates.
	Name, Namespace string
	Kind            schema.GroupKind
	// IsFurtherKind marks each kind of a template after its first, which tells it from a higher layer.
	IsFurtherKind bool
	// OnUpdate is the setting in force. Empty is Keep.
	OnUpdate v1alpha1.OnUpdate
	// Audit says that the template changes nothing, and NotReady that it cannot be used.
	Audit, NotReady bool
}

type templateID struct{ namespace, name string }

// knownTemplate is a template with what its match, if it has one, says about an outage.
type knownTemplate struct {
	template Template
	// kinds are all of the template's kinds.
	kinds                     []schema.GroupKind
	isPolicy, isLenientPolicy bool
}

func (t knownTemplate) takesUpdates() bool { return t.template.OnUpdate != v1alpha1.OnUpdateIgnore }

func (t knownTemplate) appliesAlways() bool {
	return t.template.OnUpdate == v1alpha1.OnUpdateApply && !t.template.NotReady
}

func (t knownTemplate) blocksIfNamed() bool {
	return t.takesUpdates() && !t.template.Audit && !t.template.NotReady
}

func (t knownTemplate) blocksOnceApplied() bool { return t.blocksIfNamed() && !t.isLenientPolicy }
func (t knownTemplate) blocksOnlyIfNamed() bool { return t.blocksIfNamed() && t.isLenientPolicy }
func (t knownTemplate) blocksEveryUpdate() bool { return t.blocksIfNamed() && t.appliesAlways() }

// knownTemplates returns the top layer of each name.
func (c Config) knownTemplates() map[templateID]knownTemplate {
	templates := make(map[templateID]knownTemplate, len(c.Updates))
	for _, template := range c.Updates {
		id := templateID{namespace: template.Namespace, name: template.Name}
		var kinds []schema.GroupKind
		if template.IsFurtherKind {
			kinds = templates[id].kinds
		}
		templates[id] = knownTemplate{template: template, kinds: append(kinds, template.Kind)}
	}
	for _, policy := range c.Policies {
		id := templateID{namespace: policy.Namespace, name: policy.Name}
		if known, ok := templates[id]; ok {
			known.isPolicy, known.isLenientPolicy = true, policy.lenient()
			templates[id] = known
		}
	}
	return templates
}

// nameTests writes CEL about the variable "name", for the objects of one group of kinds.
type nameTests struct {
	// cluster and tenants hold the templates that those objects can have.
	cluster map[string]knownTemplate
	tenants []knownTemplate
	// foreign holds the names of other kinds' templates, where the group must not be sent for them.
	foreign []string
	group   kindGroup
	// limit is the most bytes in a list.
	limit int
}

func newNameTests(templates map[templateID]knownTemplate, group kindGroup, limit int) nameTests {
	n := nameTests{cluster: map[string]knownTemplate{}, group: group, limit: limit}
	for id, known := range templates {
		isUsable := slices.ContainsFunc(known.kinds, group.takesTemplatesFor)
		switch {
		case isUsable && id.namespace == "":
			n.cluster[id.name] = known
		case isUsable:
			n.tenants = append(n.tenants, known)
		case group.ownNamesOnly && id.namespace == "":
			n.foreign = append(n.foreign, id.name)
		}
	}
	slices.Sort(n.foreign)
	return n
}

// takesTemplatesFor reports whether the group's objects can have a template for the kind. A Pod
// template can be named on a sandbox.
func (g kindGroup) takesTemplatesFor(kind schema.GroupKind) bool {
	return slices.Contains(g.kinds, kind) || kind == podKind && !g.ownNamesOnly
}

// leavesKindsTo reports whether some of the group's objects get the cluster's template, because the
// tenant's layer over it does not cover their kind.
func (n nameTests) leavesKindsTo(beneath, layer knownTemplate) bool {
	return !layer.template.NotReady && slices.ContainsFunc(beneath.kinds, func(kind schema.GroupKind) bool {
		return n.group.takesTemplatesFor(kind) && !slices.Contains(layer.kinds, kind)
	})
}

// nameQuery is a question about the template that a name stands for.
type nameQuery struct {
	holds func(knownTemplate) bool
	// ifUnknown is the answer for a name that no template has.
	ifUnknown bool
	// isRare says that it holds for few templates, so that even BaseTemplates are listed by name.
	isRare bool
}

// test returns CEL that is true for every name for which the query holds. Where a list would be too
// long it is true for more names, and never for fewer.
func (n nameTests) test(query nameQuery) string {
	var yes, no []string
	for _, name := range slices.Sorted(maps.Keys(n.cluster)) {
		if query.holds(n.cluster[name]) {
			yes = append(yes, name)
		} else {
			no = append(no, name)
		}
	}

	// A tenant's usual templates are known only by their namespace, so that saving one does not make
	// the API server compile the entries again. The exceptions are listed by name.
	var namespaces []string
	tenantYes, tenantNo := map[string][]string{}, map[string][]string{}
	for _, known := range n.tenants {
		namespace, name := known.template.Namespace, known.template.Name
		beneath, isLayered := n.cluster[name]
		holdsBeneath := isLayered && query.holds(beneath)
		switch holds := query.holds(known); {
		case holds && holdsBeneath:
			// The cluster's list answers for it.
		case holds && (isLayered || query.isRare):
			tenantYes[namespace] = append(tenantYes[namespace], namespace+"/"+name)
		case holds:
			namespaces = append(namespaces, namespace)
		case holdsBeneath && beneath.isPolicy:
			// A tenant cannot take an object out of a cluster policy.
		case holdsBeneath && n.leavesKindsTo(beneath, known):
			// The name must stay on the list for those kinds.
		case holdsBeneath || !isLayered && !query.isRare:
			tenantNo[namespace] = append(tenantNo[namespace], namespace+"/"+name)
		}
	}
	namespaces = sortedSet(namespaces)
	included, wholeNamespaces := n.shareAmongTenants(tenantYes)
	excluded, _ := n.shareAmongTenants(tenantNo)
	if listBytes(wholeNamespaces) > n.limit {
		return alwaysTrue
	}

	var byCluster string
	switch {
	case query.ifUnknown:
		byCluster = n.isNoneOf(no)
	case listBytes(yes) > n.limit || listBytes(namespaces) > n.limit:
		byCluster = n.isNoneOf(slices.Concat(no, n.foreign))
	default:
		byCluster = or(isIn("name", yes), and(inNamespace("request.namespace", namespaces), n.isNoneOf(no)))
	}
	const qualified = `request.namespace + "/" + name`
	return and(
		or(byCluster, inNamespace(qualified, included), inNamespace("request.namespace", wholeNamespaces)),
		not(inNamespace(qualified, excluded)),
	)
}

func (n nameTests) isNoneOf(names []string) string {
	return not(isIn("name", firstThatFit(names, n.limit)))
}

// inNamespace is isIn for a value that reads the request's namespace, which a cluster-scoped object lacks.
func inNamespace(value string, list []string) string {
	return and("has(request.namespace)", isIn(value, list))
}

// shareAmongTenants fills one list with the namespaces' names, and returns the namespaces that did not
// fit. The shortest go first, so that a tenant with many names crowds out only itself.
func (n nameTests) shareAmongTenants(byNamespace map[string][]string) (names, leftOut []string) {
	sizes := map[string]int{}
	for namespace, own := range byNamespace {
		sizes[namespace] = listBytes(own)
	}
	room := n.limit
	for _, namespace := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[a], sizes[b]), strings.Compare(a, b))
	}) {
		if size := sizes[namespace]; size <= min(room, maxTenantBytes) {
			names, room = append(names, byNamespace[namespace]...), room-size
		} else {
			leftOut = append(leftOut, namespace)
		}
	}
	return names, leftOut
}

// itemOverhead is the quotes, comma and space around a name in a CEL list.
const itemOverhead = 4

func listBytes(names []string) (size int) {
	for _, name := range names {
		size += len(name) + itemOverhead
	}
	return size
}

func firstThatFit(names []string, limit int) []string {
	for i, name := range names {
		if limit -= len(name) + itemOverhead; limit < 0 {
			return names[:i]
		}
	}
	return names
}
