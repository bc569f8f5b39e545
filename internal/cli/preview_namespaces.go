package cli

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

// This file lets the Namespaces in the input stand in for the cluster's.

// learnNamespaces reads the Namespaces of --old, and then those of the input as admission leaves them.
// Their place in the stream does not count, since Helm and the GitOps tools create Namespaces first.
func (p *previewer) learnNamespaces(old, input []*manifest.Document) {
	p.namespaces = map[string]*jsontree.Node{}
	for _, document := range itemsOf(old) {
		if name := namespaceNameOf(document.Root); name != "" {
			p.namespaces[name] = document.Root
		}
	}
	for _, document := range itemsOf(input) {
		if name := namespaceNameOf(document.Root); name != "" {
			p.namespaces[name] = p.admittedNamespace(document)
		}
	}
}

// namespaceNameOf returns the name of a Namespace, and "" for any other object.
func namespaceNameOf(object *jsontree.Node) string {
	if kube.KindOf(object).GroupKind().String() != "Namespace" {
		return ""
	}
	return object.At("metadata", "name").Text()
}

// admittedNamespace returns a Namespace that is refused as it was written. The refusal comes again in its turn.
func (p *previewer) admittedNamespace(document *manifest.Document) *jsontree.Node {
	request, err := p.requestFor(document)
	if err != nil {
		return document.Root
	}
	result, err := p.catalog.Preview(p.cmd.Context(), request)
	if err != nil {
		return document.Root
	}
	admitted, err := jsontree.Parse(result.Object())
	if err != nil {
		return document.Root
	}
	return admitted
}

// findNamespace fits LookUpNamespace in templates.Request. With --live, a Namespace of the input is
// laid over the stored one, which keeps the labels that others gave it.
func (p *previewer) findNamespace(ctx context.Context, name string) (*metav1.ObjectMeta, error) {
	var stored *metav1.ObjectMeta
	var err error
	if p.lookUpNamespace != nil {
		stored, err = p.lookUpNamespace(ctx, name)
	}
	given := p.namespaces[name].Get("metadata")
	if given == nil || err != nil {
		return stored, err
	}
	found := &metav1.ObjectMeta{Name: name, Labels: map[string]string{}, Annotations: map[string]string{}}
	if stored != nil {
		maps.Copy(found.Labels, stored.Labels)
		maps.Copy(found.Annotations, stored.Annotations)
	}
	maps.Copy(found.Labels, given.Get("labels").StringMap())
	maps.Copy(found.Annotations, given.Get("annotations").StringMap())
	found.Labels[corev1.LabelMetadataName] = name
	return found, nil
}

// previewAndWarn is catalog.Preview, with one warning for each namespace that a selector needed in vain.
func (p *previewer) previewAndWarn(ctx context.Context, request templates.Request) (*templates.Result, error) {
	result, err := p.catalog.Preview(ctx, request)
	if err == nil && result.UnknownNamespace != "" && !p.unknownNamespaces[result.UnknownNamespace] {
		p.unknownNamespaces[result.UnknownNamespace] = true
		warn(p.cmd, "the namespace %s is not known, so selectors see no label but its name: add its Namespace to the input or to -t", result.UnknownNamespace)
	}
	return result, err
}
