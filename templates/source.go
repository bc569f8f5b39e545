package templates

import (
	"embed"
	"sync"

	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// Source is what one path holds: a layer of templates, and objects that stand in for a cluster's.
type Source struct{ content source.Source }

func wrapSource(content *source.Source, err error) (*Source, error) {
	if content == nil {
		return nil, err
	}
	return &Source{content: *content}, err
}

// Load reads a file or a folder of YAML or JSON. Its errors name file and line, and come with
// what could be read. What is wrong inside a template is no error here: the catalog reports it as
// that template's [Problem].
func Load(path string) (*Source, error) { return wrapSource(source.Load(path)) }

// Parse is [Load] for one file's content. A plain manifest is named after the file.
func Parse(file string, data []byte) (*Source, error) { return wrapSource(source.Parse(file, data)) }

// Reload is [Load] of the path that the source came from. It parses only the files that have
// changed, and a [Compiler] then compiles only the templates that have. A source from [Parse] is
// returned as it is.
func (s *Source) Reload() (*Source, error) {
	content, err := s.content.Reload()
	if content == &s.content {
		return s, err
	}
	return wrapSource(content, err)
}

// InNamespace returns the source with the BaseTemplates and plain ConfigMaps that name no namespace in
// this one, as kubectl's --namespace does. Until then they are in "default". The error names those that are now
// defined twice, and comes with the rest.
func (s *Source) InNamespace(namespace string) (*Source, error) {
	return wrapSource(s.content.InNamespace(namespace))
}

// CRD is what the engine keeps of a CustomResourceDefinition.
type CRD struct{ kind *schema.Kind }

// ParseCRD reads a CustomResourceDefinition from JSON.
func ParseCRD(data []byte) (*CRD, error) {
	kind, err := schema.FromCRD(data)
	if err != nil {
		return nil, err
	}
	return &CRD{kind: kind}, nil
}

func kindsOf(crds []*CRD) []*schema.Kind {
	return convertAll(crds, func(crd *CRD) *schema.Kind { return crd.kind })
}

//go:embed library/*.yaml
var libraryFiles embed.FS

// library is the lowest layer of every catalog.
var library = sync.OnceValue(func() *source.Source {
	content, err := source.Library(libraryFiles, "library/*.yaml")
	if err != nil {
		panic(err) // The files are part of the program, and every test loads them.
	}
	return content
})
