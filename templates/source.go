package templates

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Source is what one path holds: a layer of templates, and objects that stand in for a cluster's.
type Source struct {
	definitions []*definition
	byKey       map[key]*definition
	crds        []*CRD
	configMaps  []*corev1.ConfigMap
	namespaces  map[string]*jsontree.Node

	path  string
	files map[string]loadedFile // nil unless it was loaded from that path
}

// CRD is what the engine keeps of a CustomResourceDefinition.
type CRD struct{ kind *schema.Kind }

// ParseCRD reads a CustomResourceDefinition from JSON.
func ParseCRD(data []byte) (*CRD, error) {
	kind, err := schema.FromCRD(data)
	if err != nil {
		return nil, err
	}
	return &CRD{kind}, nil
}

// Parse is [Load] for one file's content. A plain manifest is named after the file.
func Parse(file string, data []byte) (*Source, error) {
	source := newSource()
	return source, source.addFile(file, data)
}

// InNamespace returns the source with the BaseTemplates that name no namespace in this one, as
// kubectl's --namespace does. Until then they are in "default". The error names those that are now
// defined twice, and comes with the rest.
func (s *Source) InNamespace(namespace string) (*Source, error) {
	placed := *s
	placed.definitions, placed.byKey = nil, map[key]*definition{}
	var errs []error
	for _, d := range s.definitions {
		if d.unplaced {
			moved := *d
			moved.key.namespace = namespace
			d = &moved
		}
		errs = append(errs, placed.define(d))
	}
	return &placed, errors.Join(errs...)
}

func newSource() *Source {
	return &Source{byKey: map[key]*definition{}, namespaces: map[string]*jsontree.Node{}}
}

func (s *Source) addFile(file string, data []byte) error {
	documents, err := manifest.Parse(file, data)
	if len(documents) == 0 && err == nil {
		return s.define(&definition{key: key{name: nameOfFile(file)}, file: file, kindless: true})
	}
	errs := []error{err}
	for _, document := range documents {
		for _, item := range document.Items() {
			errs = append(errs, s.addDocument(item))
		}
	}
	return errors.Join(errs...)
}

func (s *Source) addDocument(document *manifest.Document) error {
	kind := kube.KindOf(document.Root)
	switch {
	case kind.Group == v1alpha1.GroupVersion.Group && kind.Kind == "TemplateTest": // a case for undercoat test
	case kind.Group == v1alpha1.GroupVersion.Group, kind.Kind == clusterKind, kind.Kind == namespacedKind:
		defined, err := resourceDefinition(document)
		if err != nil {
			return err
		}
		return s.define(defined)
	case kind.Kind == "CustomResourceDefinition":
		crd, err := ParseCRD(document.Root.Append(nil))
		if err != nil {
			return fmt.Errorf("%s:%d: %w", document.File, document.Line, err)
		}
		s.crds = append(s.crds, crd)
	case kind.Group == "kustomize.config.k8s.io", nameOfFile(document.File) == "kustomization":
		// It sits beside templates in many folders, and is none.
	case kind.Kind == "ConfigMap" && kind.Group == "" && document.Root.At("metadata", "labels", v1alpha1.ParamsLabel) != nil:
		metadata := document.Root.Get("metadata")
		s.configMaps = append(s.configMaps, &corev1.ConfigMap{Data: document.Root.Get("data").StringMap(), ObjectMeta: metav1.ObjectMeta{
			Name: metadata.Get("name").Text(), Namespace: metadata.Get("namespace").Text(), Labels: metadata.Get("labels").StringMap(),
		}})
	case kind.Kind == "Namespace" && kind.Group == "":
		metadata := jsontree.Freeze(document.Root.Get("metadata"))
		s.namespaces[metadata.Get("name").Text()] = metadata
	default:
		return s.define(plainDefinition(nameOfFile(document.File), document))
	}
	return nil
}

func (s *Source) define(d *definition) error {
	if first := s.byKey[d.key]; first != nil {
		cure := "rename one"
		if d.plain {
			cure = "a plain manifest is named after its file, so give each its own file"
		}
		return fmt.Errorf("%s:%d: template %q is already defined at %s:%d: %s", d.file, d.lineOf(), d.key, first.file, first.lineOf(), cure)
	}
	s.byKey[d.key] = d
	s.definitions = append(s.definitions, d)
	return nil
}

func nameOfFile(file string) string {
	return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
}
