package cases

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

// sources returns a layer for each path, and one for the case's own ConfigMaps.
func (c *Case) sources(paths []string) ([]*templates.Source, error) {
	var sources []*templates.Source
	var errs []error
	keep := func(source *templates.Source, err error) {
		if errs = append(errs, err); source != nil {
			sources = append(sources, source)
		}
	}
	for _, path := range paths {
		if only := c.spec.Get("only"); only.IsNull() {
			keep(templates.Load(path))
		} else {
			keep(loadOnly(textsOf(only), path))
		}
	}
	var configMaps []byte
	for _, given := range c.spec.Get("configMaps").Items() {
		object := jsontree.MustParse(`{"apiVersion": "v1", "kind": "ConfigMap"}`).With("metadata", given.With("data", nil)).With("data", given.Get("data"))
		configMaps = object.Append(configMaps)
	}
	if len(configMaps) > 0 {
		keep(templates.Parse(c.File, configMaps))
	}
	return sources, errors.Join(errs...)
}

// loadOnly reads the templates with these names from a path, and what stands in for a cluster's objects.
func loadOnly(names []string, path string) (*templates.Source, error) {
	files, err := manifest.Files(path)
	errs := []error{err}
	kept := []byte(`{"apiVersion": "v1", "kind": "List", "items": []}`)
	for _, file := range files {
		documents, err := manifest.ReadFile(file)
		errs = append(errs, err)
		for _, document := range documents {
			for _, item := range document.Items() {
				kind := item.Root.TextOf("kind")
				isNamed := strings.HasSuffix(kind, "BaseTemplate") && slices.Contains(names, item.Root.At("metadata", "name").Text())
				if isNamed || kind == "Namespace" || kind == "CustomResourceDefinition" || kind == "ConfigMap" {
					kept = item.Root.Append(append(kept, '\n'))
				}
			}
		}
	}
	source, err := templates.Parse(path, kept)
	return source, errors.Join(append(errs, err)...)
}

// checkOnly reports a name that no template has, since a case that expects no change would pass without it.
func (c *Case) checkOnly(catalog *templates.Catalog) error {
	known := catalog.Templates()
	for _, name := range textsOf(c.spec.Get("only")) {
		if !slices.ContainsFunc(known, func(template templates.Info) bool { return template.Name == name }) {
			return c.fault(fmt.Sprintf("no ClusterBaseTemplate or BaseTemplate is named %q", name), "spec", "only")
		}
	}
	return nil
}
