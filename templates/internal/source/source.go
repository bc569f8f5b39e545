// Package source is the first stage of the engine: files and cluster objects go in, and
// definitions come out. A [Definition] is one template as somebody wrote it, with the place where
// it was written. Nothing here knows what a template means; package compile does.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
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
// It does not change once it has been returned.
type Source struct {
	Definitions []*Definition
	CRDs        []*schema.Kind
	ConfigMaps  []*corev1.ConfigMap
	// Namespaces holds the metadata of each Namespace object, by name.
	Namespaces map[string]*jsontree.Node

	byKey map[Key]*Definition
	// path and files are set only by Load, so that Reload can tell what has changed.
	path  string
	files map[string]loadedFile
}

func newSource() *Source {
	return &Source{byKey: map[Key]*Definition{}, Namespaces: map[string]*jsontree.Node{}}
}

// Parse reads one file's content. The error comes with whatever could be read.
func Parse(file string, data []byte) (*Source, error) {
	source := newSource()
	return source, source.addFile(file, data)
}

// Library reads the templates that are part of the program.
func Library(files fs.FS, pattern string) (*Source, error) {
	names, err := fs.Glob(files, pattern)
	if err != nil {
		return nil, err
	}
	library := newSource()
	for _, name := range names {
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		if err := library.addFile(name, data); err != nil {
			return nil, err
		}
	}
	for _, definition := range library.Definitions {
		definition.Builtin = true
	}
	return library, nil
}

// InNamespace returns a copy in which the BaseTemplates and plain ConfigMaps that name no namespace are in this one.
// The error names those that are now defined twice, and comes with the rest.
func (s *Source) InNamespace(namespace string) (*Source, error) {
	placed := *s
	placed.Definitions, placed.byKey = nil, map[Key]*Definition{}
	var errs []error
	for _, definition := range s.Definitions {
		if definition.namesNoNamespace {
			moved := *definition
			moved.Key.Namespace = namespace
			definition = &moved
		}
		if definition.ConfigMap != nil && definition.ConfigMap.Namespace == "" {
			moved := *definition
			moved.ConfigMap = new(*definition.ConfigMap)
			moved.ConfigMap.Namespace = namespace
			definition = &moved
		}
		errs = append(errs, placed.define(definition))
	}
	return &placed, errors.Join(errs...)
}

func (s *Source) addFile(file string, data []byte) error {
	documents, err := manifest.Parse(file, data)
	if len(documents) == 0 && err == nil {
		// An empty file is a template that changes nothing.
		return s.define(&Definition{Key: Key{Name: nameOfFile(file)}, File: file, Kindless: true})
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
	kind, metadata := kube.KindOf(document.Root), document.Root.Get("metadata")
	isOurs := kind.Group == v1alpha1.GroupVersion.Group
	switch {
	case isOurs && kind.Kind == "TemplateTest":
		// Test cases lie beside their templates, and only undercoat test reads them.
		return nil
	case isOurs, kind.Kind == ClusterKind, kind.Kind == namespacedKind:
		definition, err := fromResource(document)
		if err != nil {
			return err
		}
		return s.define(definition)
	case kind.Kind == "CustomResourceDefinition":
		crd, err := schema.FromCRD(document.Root.Append(nil))
		if err != nil {
			return fmt.Errorf("%s:%d: %w", document.File, document.Line, err)
		}
		s.CRDs = append(s.CRDs, crd)
		return nil
	case kind.Group == "kustomize.config.k8s.io", nameOfFile(document.File) == "kustomization":
		// A kustomization lies beside the templates in many folders, and is not one of them.
		return nil
	case kind.Group == "" && kind.Kind == "ConfigMap" && metadata.At("labels", v1alpha1.ParamsLabel) != nil:
		s.ConfigMaps = append(s.ConfigMaps, readConfigMap(document.Root))
		return nil
	case kind.Group == "" && kind.Kind == "ConfigMap" && metadata.TextOf("name") != "":
		definition := fromPlainManifest(nameOfFile(document.File), document)
		definition.ConfigMap = readConfigMap(document.Root)
		return s.define(definition)
	case kind.Group == "" && kind.Kind == "Namespace":
		frozen := jsontree.Freeze(metadata)
		s.Namespaces[frozen.Get("name").Text()] = frozen
		return nil
	}
	return s.define(fromPlainManifest(nameOfFile(document.File), document))
}

func readConfigMap(root *jsontree.Node) *corev1.ConfigMap {
	metadata := root.Get("metadata")
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:      metadata.Get("name").Text(),
			Namespace: metadata.Get("namespace").Text(),
			Labels:    metadata.Get("labels").StringMap(),
		},
		Data: root.Get("data").StringMap(),
	}
}

// include adds everything that another source holds.
func (s *Source) include(other *Source) error {
	s.CRDs = append(s.CRDs, other.CRDs...)
	s.ConfigMaps = append(s.ConfigMaps, other.ConfigMaps...)
	maps.Copy(s.Namespaces, other.Namespaces)
	var errs []error
	for _, definition := range other.Definitions {
		errs = append(errs, s.define(definition))
	}
	return errors.Join(errs...)
}

func (s *Source) define(d *Definition) error {
	if d.ConfigMap != nil && d.ConfigMap.Namespace != "" {
		// A generator in any path may name this, so only the catalog knows whether it is a template whose name
		// can be taken. One without a namespace is most likely a template, and is checked like one.
		s.Definitions = append(s.Definitions, d)
		return nil
	}
	if first := s.byKey[d.Key]; first != nil {
		fix := "rename one"
		if d.IsPlainManifest {
			fix = "a plain manifest is named after its file, so give each its own file"
		}
		return &manifest.Error{File: d.File, Line: d.LineOf(), Message: fmt.Sprintf("template %q is already defined at %s:%d: %s", d.Key, first.File, first.LineOf(), fix)}
	}
	s.byKey[d.Key] = d
	s.Definitions = append(s.Definitions, d)
	return nil
}

func nameOfFile(file string) string {
	return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
}
