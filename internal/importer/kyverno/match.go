package kyverno

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The operations on which a template can act.
const (
	create = "CREATE"
	update = "UPDATE"
)

// request is what is fixed while a match is translated.
type request struct {
	kind      kind
	operation string
	// inException is set for the match of a PolicyException. Kyverno reads no operations there, and
	// passes over a namespaceSelector for a Namespace, where a rule's fails.
	inException bool
}

func (r request) block(block matchBlock) selection {
	if len(block.All) > 0 {
		return allOf(mapped(block.All, r.filter)...)
	}
	return anyOf(mapped(block.filters(), r.filter)...)
}

func (r request) filter(f filter) selection {
	resources := f.Resources
	if f.isEmpty() || len(resources.Operations) > 0 && !r.inException && !slices.Contains(resources.Operations, r.operation) {
		return never
	}
	parts := []selection{r.kinds(resources.Kinds), r.namespaces(resources.Namespaces), globs(nameForm, resources.Names)}
	if resources.Name != "" {
		parts = append(parts, globs(nameForm, []string{resources.Name}))
	}
	parts = append(parts, r.namespaceSelector(resources.NamespaceSelector), selector(labelForm, resources.Selector))
	for _, key := range slices.Sorted(maps.Keys(resources.Annotations)) {
		parts = append(parts, expression("annotation", entryInCEL("annotations", key, resources.Annotations[key])))
	}
	if len(f.Subjects) > 0 {
		parts = append(parts, subjects(f.Subjects))
	}
	if len(f.Roles)+len(f.ClusterRoles) > 0 {
		parts = append(parts, selection{form: unknownForm,
			text: "it selects by roles or clusterRoles, which an admission request does not carry: name the users or groups in subjects"})
	}
	return allOf(parts...)
}

func (r request) kinds(written []string) selection {
	if len(written) == 0 {
		return always
	}
	var versions []string
	for _, pattern := range mapped(written, parseKind) {
		if pattern.fits(r.kind) {
			versions = appendNew(versions, pattern.version)
		}
	}
	if len(versions) == 0 || slices.Contains(versions, "*") {
		return constant(len(versions) > 0)
	}
	if known := r.kind.known; known != nil && !slices.ContainsFunc(known.Versions, func(v string) bool { return !matchesAny(versions, v) }) {
		return always
	}
	return expression(versionCondition, globsInCEL("object.apiVersion", mapped(versions, func(version string) string {
		return r.kind.WithVersion(version).GroupVersion().String()
	})...))
}

const versionCondition = "version"

func (r request) namespaces(written []string) selection {
	switch {
	case r.kind.isNamespace():
		return globs(nameForm, written)
	case !r.kind.isNamespaced():
		return constant(len(written) == 0 || matchesAny(written, ""))
	}
	return globs(namespaceForm, written)
}

func globs(of form, written []string) selection {
	if len(written) == 0 || slices.ContainsFunc(written, func(glob string) bool { return glob != "" && strings.Trim(glob, "*") == "" }) {
		return always
	}
	return selection{form: of, values: appendNew(nil, written...)}
}

func (r request) namespaceSelector(written *metav1.LabelSelector) selection {
	switch {
	case written == nil:
		return always
	case r.kind.isNamespace():
		return constant(r.inException)
	case !r.kind.isNamespaced():
		// Kyverno holds the selector against no labels, where a template's would always hold.
		compiled, err := metav1.LabelSelectorAsSelector(written)
		return constant(err == nil && compiled.Matches(labels.Set{}))
	}
	return selector(namespaceLabelForm, written)
}

func selector(of form, written *metav1.LabelSelector) selection {
	if written == nil {
		return always
	}
	var parts []selection
	for _, key := range slices.Sorted(maps.Keys(written.MatchLabels)) {
		parts = append(parts, matchLabel(of, key, written.MatchLabels[key]))
	}
	for _, term := range written.MatchExpressions {
		part := selection{form: of, key: term.Key, values: appendNew(nil, term.Values...),
			negated: term.Operator == metav1.LabelSelectorOpNotIn || term.Operator == metav1.LabelSelectorOpDoesNotExist}
		if _, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{term}}); err != nil {
			part = selection{form: unknownForm, text: fmt.Sprintf("its selector's term for %q is not valid, so Kyverno selects nothing by it: "+
				"wildcards work only in matchLabels, In and NotIn need values, and the other operators take none", term.Key)}
		}
		parts = append(parts, part)
	}
	return allOf(parts...)
}

// matchLabel translates one entry of matchLabels, where Kyverno allows wildcards.
func matchLabel(of form, key, value string) selection {
	exists := selection{form: of, key: key}
	switch isExactKey := !hasWildcard(key); {
	case isExactKey && !hasWildcard(value):
		return selection{form: of, key: key, values: []string{value}}
	case isExactKey && value == "*":
		return exists
	case isExactKey && (value == "?*" || value == "*?"):
		return allOf(exists, selection{form: of, key: key, values: []string{""}, negated: true})
	case of == labelForm:
		return expression("label", entryInCEL("labels", key, value))
	}
	return selection{form: unknownForm,
		text: fmt.Sprintf("its namespaceSelector has the pattern %q, and a template selects namespaces by whole labels: list the values with In", key+": "+value)}
}

// The names of the conditions on who sends the request. Where Kyverno generates rules for workloads, it
// matters whether such a condition holds for the controllers that create Pods.
const (
	userCondition       = "user"
	controllerCondition = "user-or-controller"
)

func subjects(written []rbacv1.Subject) selection {
	var users, groups []string
	for _, subject := range written {
		switch subject.Kind {
		case rbacv1.UserKind:
			users = append(users, subject.Name)
		case rbacv1.ServiceAccountKind:
			users = append(users, "system:serviceaccount:"+subject.Namespace+":"+subject.Name)
		case rbacv1.GroupKind:
			groups = append(groups, subject.Name)
		}
	}
	var tests []selection
	if len(users) > 0 {
		tests = append(tests, expression(nameOfCondition(users, controllerUsers), globsInCEL(`request.userInfo.?username.orValue("")`, users...)))
	}
	if len(groups) > 0 {
		tests = append(tests, expression(nameOfCondition(groups, controllerGroups),
			"request.userInfo.?groups.orValue([]).exists(group, "+globsInCEL("group", groups...)+")"))
	}
	return anyOf(tests...)
}

func nameOfCondition(globs, ofControllers []string) string {
	if slices.ContainsFunc(ofControllers, func(name string) bool { return matchesAny(globs, name) }) {
		return controllerCondition
	}
	return userCondition
}
