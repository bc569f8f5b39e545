package gatekeeper

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// selection says which objects of one kind a mutator changes, and when.
type selection struct {
	target   v1alpha1.Target
	match    v1alpha1.Match
	onUpdate v1alpha1.OnUpdate
}

// shape knows nothing of a custom kind.
func (s selection) shape() kube.Shape {
	kind := schema.Builtin(s.target.Group, s.target.Kind)
	if kind == nil {
		return kube.Shape{}
	}
	return kube.ShapeOf(kind, kind.Versions[0])
}

// isNamespaced reports whether the kind is known to be in namespaces.
func (s selection) isNamespaced() bool {
	kind := schema.Builtin(s.target.Group, s.target.Kind)
	return kind != nil && kind.Namespaced
}

// operations are the writes that a mutator runs on.
type operations struct{ create, update bool }

// binding is a kind with those of its versions that share their operations. No versions means all.
type binding struct {
	target     v1alpha1.Target
	versions   []string
	operations operations
}

// subresourceKinds are what Gatekeeper is sent for pods/binding, pods/eviction and the scale of a workload.
var subresourceKinds = []v1alpha1.Target{{Kind: "Binding"}, {Group: "policy", Kind: "Eviction"}, {Group: "autoscaling", Kind: "Scale"}}

// selectKinds fills in the selections, or says why the mutator can have none.
func (m *mutator) selectKinds() error {
	bindings := m.bindingsOfApplyTo()
	if m.kind == assignMetadata {
		var err error
		if bindings, err = m.bindingsOfMatch(); err != nil {
			return err
		}
	}
	var lacking []string
	for _, b := range bindings {
		switch {
		case !m.spec.Match.allows(b.target):
		case slices.Contains(subresourceKinds, b.target):
			return fmt.Errorf("a %s is sent to a subresource, which no template changes", b.target.Kind)
		case !m.spec.Match.allowsBuiltin(b):
		case !m.location.fits(selection{target: b.target}.shape()):
			lacking = append(lacking, b.target.Kind)
		default:
			m.selections = append(m.selections, m.spec.Match.selectionOf(b))
		}
	}
	lacks := m.spec.Location + " is not in the schema of " + strings.Join(lacking, " or ")
	switch {
	case len(m.selections) == 0 && len(lacking) > 0:
		return errors.New(lacks)
	case len(m.selections) == 0:
		return errors.New("applyTo and match together select no kind and version that Kubernetes has")
	case len(lacking) > 0:
		m.differences = append(m.differences, lacks+", which is therefore no target.")
	}
	return nil
}

func (m *mutator) bindingsOfApplyTo() []binding {
	type kindVersion struct {
		target  v1alpha1.Target
		version string
	}
	var listed []kindVersion
	operationsOf := map[kindVersion]operations{}
	for _, entry := range m.spec.ApplyTo {
		for _, group := range entry.Groups {
			for _, kind := range entry.Kinds {
				for _, version := range entry.Versions {
					key := kindVersion{v1alpha1.Target{Group: group, Kind: kind}, version}
					earlier, isListed := operationsOf[key]
					if !isListed {
						listed = append(listed, key)
					}
					operationsOf[key] = operations{earlier.create || allows(entry.Operations, "CREATE"), earlier.update || allows(entry.Operations, "UPDATE")}
				}
			}
		}
	}
	var bindings []binding
	for _, key := range listed {
		at := slices.IndexFunc(bindings, func(b binding) bool { return b.target == key.target && b.operations == operationsOf[key] })
		if at < 0 {
			at, bindings = len(bindings), append(bindings, binding{target: key.target, operations: operationsOf[key]})
		}
		bindings[at].versions = append(bindings[at].versions, key.version)
	}
	return bindings
}

// bindingsOfMatch serves AssignMetadata, which has no applyTo. A template must name its kinds, so a
// wildcard is filled in from the built-in ones.
func (m *mutator) bindingsOfMatch() ([]binding, error) {
	errEveryKind := errors.New("it selects kinds by a wildcard, and a template names its kinds: list them with their apiGroups in match.kinds, and import it again")
	var targets []v1alpha1.Target
	for _, filter := range m.spec.Match.Kinds {
		if isAny(filter.Kinds) {
			return nil, errEveryKind
		}
		for _, kind := range filter.Kinds {
			groups := filter.APIGroups
			if isAny(groups) {
				if groups = builtinGroupsOf(kind); len(groups) == 0 {
					return nil, errEveryKind
				}
				m.differences = append(m.differences, "apiGroups selected every group. A custom kind that is also called "+kind+" is no target.")
			}
			for _, group := range groups {
				targets = append(targets, v1alpha1.Target{Group: group, Kind: kind})
			}
		}
	}
	if len(targets) == 0 {
		return nil, errEveryKind
	}
	var bindings []binding
	for i, target := range targets {
		if !slices.Contains(targets[:i], target) {
			bindings = append(bindings, binding{target: target, operations: operations{create: true, update: true}})
		}
	}
	return bindings, nil
}

func builtinGroupsOf(kind string) []string {
	var groups []string
	for _, name := range schema.BuiltinKinds() {
		if builtin, group, _ := strings.Cut(name, "."); builtin == kind {
			groups = append(groups, group)
		}
	}
	return groups
}

func isAny(filter []string) bool { return len(filter) == 0 || slices.Contains(filter, "*") }

func allows(filter []string, value string) bool {
	return isAny(filter) || slices.Contains(filter, value)
}

func (m match) allows(target v1alpha1.Target) bool {
	return len(m.Kinds) == 0 || slices.ContainsFunc(m.Kinds, func(filter kindFilter) bool {
		return allows(filter.APIGroups, target.Group) && allows(filter.Kinds, target.Kind)
	})
}

// allowsBuiltin reports whether objects of a binding can exist in the match's scope. An applyTo lists every
// combination of its groups and kinds, so many do not. For a custom kind that is not known, and it says yes.
func (m match) allowsBuiltin(b binding) bool {
	kind := schema.Builtin(b.target.Group, b.target.Kind)
	if kind == nil {
		// A CRD's group has a dot, and applyTo takes no wildcard.
		return strings.Contains(b.target.Group, ".") && b.target.Kind != "*" && !slices.Equal(b.versions, []string{"*"}) && !isBuiltinGroup(b.target.Group)
	}
	isServed := len(b.versions) == 0 || slices.ContainsFunc(b.versions, func(version string) bool { return slices.Contains(kind.Versions, version) })
	isOutOfScope := m.Scope == "Cluster" && kind.Namespaced || m.Scope == "Namespaced" && !kind.Namespaced
	return isServed && !isOutOfScope
}

func isBuiltinGroup(group string) bool {
	return slices.ContainsFunc(schema.BuiltinKinds(), func(name string) bool {
		_, itsGroup, _ := strings.Cut(name, ".")
		return itsGroup == group
	})
}

// fits reports whether a kind has the fields and lists of the location.
func (l location) fits(root kube.Shape) bool {
	for i, s := range l {
		rules := l[:i].shapeIn(root).Schema()
		if rules == nil || rules.Type == schema.Any {
			return true
		}
		if s.isItem && rules.Type != schema.Array || !s.isItem && (rules.Type != schema.Object || rules.Prunes(s.name)) {
			return false
		}
	}
	return true
}

func (m match) selectionOf(b binding) selection {
	// Gatekeeper's webhook is installed with failurePolicy Ignore.
	s := selection{target: b.target, onUpdate: v1alpha1.OnUpdateApply, match: v1alpha1.Match{
		ObjectSelector: m.LabelSelector, NamespaceSelector: m.NamespaceSelector, FailurePolicy: v1alpha1.FailurePolicyIgnore,
	}}
	require := func(name, expression string) {
		s.match.Conditions = append(s.match.Conditions, v1alpha1.Condition{Name: name, Expression: expression})
	}
	kind := schema.Builtin(b.target.Group, b.target.Kind)
	isLeftOut := func(version string) bool { return !allows(b.versions, version) }
	if len(b.versions) > 0 && (kind == nil || slices.ContainsFunc(kind.Versions, isLeftOut)) {
		var quoted []string
		for _, version := range b.versions {
			quoted = append(quoted, draft.Quote(version))
		}
		require("version", "request.kind.version in ["+strings.Join(quoted, ", ")+"]")
	}
	if !b.operations.update {
		s.onUpdate = v1alpha1.OnUpdateIgnore
	}
	if !b.operations.create {
		require("update", `request.operation == "UPDATE"`)
	}
	if kind == nil && m.Scope == "Namespaced" {
		require("namespaced", "has(request.namespace)")
	}
	if kind == nil && m.Scope == "Cluster" {
		require("cluster-scoped", "!has(request.namespace)")
	}
	if m.Name != "" {
		s.match.Names = []string{m.Name}
		// Gatekeeper holds a generateName only against a pattern that ends in *.
		if !strings.HasSuffix(m.Name, "*") {
			require("named", "has(object.metadata.name)")
		}
	}
	// Both tools read a Namespace's own name, and pass every other object outside namespaces.
	s.match.Namespaces = slices.Clone(m.Namespaces)
	for _, excluded := range m.ExcludedNamespaces {
		if !slices.Contains(s.match.Namespaces, "!"+excluded) {
			s.match.Namespaces = append(s.match.Namespaces, "!"+excluded)
		}
	}
	return s
}
