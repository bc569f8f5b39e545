package mutate

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// This file finds the namespace that selectors and computed values read.

type namespaceMetadata struct {
	labels      labels.Set
	annotations map[string]string
	// isUnknown says that neither a cluster nor a file has the namespace, so that only its name is known.
	isUnknown bool
	// input is .namespace, or nil until a computed value reads it.
	input *jsontree.Node
}

func newNamespaceMetadata(name string, metadata *jsontree.Node) *namespaceMetadata {
	namespace := &namespaceMetadata{labels: metadata.Get("labels").StringMap(), annotations: metadata.Get("annotations").StringMap()}
	// The API server sets this label to the name. What an author writes there is never stored.
	delete(namespace.labels, corev1.LabelMetadataName)
	if name != "" {
		namespace.labels[corev1.LabelMetadataName] = name
	}
	return namespace
}

func (a *admission) isNamespace() bool { return a.kind.Group == "" && a.kind.Kind == "Namespace" }

// hasNamespace reports whether namespace selectors count for the object. For a Namespace they do, even without a name.
func (a *admission) hasNamespace() bool { return a.namespace != "" || a.isNamespace() }

// selectedNamespace is the namespace that selectors look at: for a Namespace object, itself.
func (a *admission) selectedNamespace() string {
	if a.isNamespace() {
		return a.object.At("metadata", "name").Text()
	}
	return a.namespace
}

// followNamespace lets a Namespace be read as the result so far has it. That is what arrives when the
// API server calls again, and twice must be once.
func (p *pass) followNamespace(sofar *jsontree.Node) {
	if a := p.admission; a.isNamespace() {
		a.inputs.namespace = newNamespaceMetadata(a.selectedNamespace(), withoutApplied(sofar).Get("metadata"))
		p.computeSession().ForgetConstants()
	}
}

func (a *admission) namespaceLabels() (labels.Set, error) {
	namespace, err := a.namespaceMetadata()
	if err != nil {
		return nil, err
	}
	return namespace.labels, nil
}

func (a *admission) namespaceMetadata() (*namespaceMetadata, error) {
	if a.inputs.namespace != nil {
		return a.inputs.namespace, nil
	}
	var err error
	a.inputs.namespace, err = a.readNamespace(a.selectedNamespace())
	return a.inputs.namespace, err
}

func (a *admission) readNamespace(name string) (*namespaceMetadata, error) {
	if a.isNamespace() {
		return newNamespaceMetadata(name, withoutApplied(a.object).Get("metadata")), nil
	}
	if a.request.LookUpNamespace != nil && name != "" {
		live, err := a.request.LookUpNamespace(a.ctx, name)
		if err != nil {
			return nil, fmt.Errorf("the namespace %s, whose labels select templates, cannot be read: %w", name, err)
		}
		if live != nil {
			return &namespaceMetadata{labels: live.Labels, annotations: live.Annotations}, nil
		}
	}
	metadata := a.catalog.NamespaceFromFiles(name)
	namespace := newNamespaceMetadata(name, metadata)
	namespace.isUnknown = metadata == nil
	return namespace, nil
}

// guessesNamespace reports whether a preview has had to read a namespace of which it knows only the name.
func (a *admission) guessesNamespace() bool {
	return a.request.onUnknownNamespace != nil && a.inputs.namespace != nil && a.inputs.namespace.isUnknown
}

// noteUnknownNamespace tells a preview if the selector's answer depends on labels that are not known.
func (a *admission) noteUnknownNamespace(selector labels.Selector) {
	if !a.guessesNamespace() {
		return
	}
	terms, _ := selector.Requirements()
	needsLabels := func(term labels.Requirement) bool { return term.Key() != corev1.LabelMetadataName }
	rulesOutName := func(term labels.Requirement) bool {
		return !needsLabels(term) && !term.Matches(a.inputs.namespace.labels)
	}
	if slices.ContainsFunc(terms, needsLabels) && !slices.ContainsFunc(terms, rulesOutName) {
		a.request.onUnknownNamespace(a.namespace)
	}
}

// noteUnknownNamespaceFor does the same for each policy that selects an object with these labels.
func (a *admission) noteUnknownNamespaceFor(policies []*catalog.Entry, object objectLabels) {
	if !a.guessesNamespace() {
		return
	}
	for _, policy := range policies {
		if policy.Match.Objects.Matches(object) && a.isSelectedByName(policy) {
			a.noteUnknownNamespace(policy.Match.Namespaces)
		}
	}
}
