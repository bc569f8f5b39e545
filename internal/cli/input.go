package cli

import (
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	stdinPath = "-"
	stdinName = "stdin" // in messages, and as the name of a plain manifest
)

// loadCatalog compiles the paths as layers. With an error, the catalog holds the paths that could be read.
func loadCatalog(options templates.Options, paths []string, stdin io.Reader) (*templates.Catalog, error) {
	return loadCatalogIn(metav1.NamespaceDefault, options, paths, stdin)
}

// loadCatalogIn puts BaseTemplates that name no namespace in this one. Further layers lie above the paths.
func loadCatalogIn(namespace string, options templates.Options, paths []string, stdin io.Reader, above ...*templates.Source) (*templates.Catalog, error) {
	compiler, err := templates.NewCompiler(options)
	if err != nil {
		return nil, usageError(err)
	}
	var contents templates.Contents
	var errs []error
	for _, path := range paths {
		source, err := loadSource(path, stdin)
		if errs = append(errs, err); source != nil {
			contents.Sources = append(contents.Sources, source)
		}
	}
	contents.Sources = append(contents.Sources, above...)
	for i, source := range contents.Sources {
		contents.Sources[i], err = source.InNamespace(namespace)
		errs = append(errs, err)
	}
	return compiler.Compile(contents), errors.Join(errs...)
}

func loadSource(path string, stdin io.Reader) (*templates.Source, error) {
	if path != stdinPath {
		return templates.Load(path)
	}
	data, err := readStdin(stdin)
	if err != nil {
		return nil, err
	}
	return templates.Parse(stdinName, data)
}

// readDocuments reads the objects in files, folders and standard input, in the order given.
func readDocuments(paths []string, stdin io.Reader) ([]*manifest.Document, error) {
	var documents []*manifest.Document
	var errs []error
	keep := func(found []*manifest.Document, err error) {
		documents, errs = append(documents, found...), append(errs, err)
	}
	for _, path := range paths {
		if path == stdinPath {
			data, err := readStdin(stdin)
			keep(nil, err)
			keep(manifest.ParseObjects(stdinName, data))
			continue
		}
		files, err := manifest.Files(path)
		keep(nil, err)
		for _, file := range files {
			keep(manifest.ReadObjects(file))
		}
	}
	return documents, errors.Join(errs...)
}

func readStdin(stdin io.Reader) ([]byte, error) {
	data, err := io.ReadAll(stdin)
	if err != nil {
		return nil, fmt.Errorf("reading standard input: %w", err)
	}
	return data, nil
}
