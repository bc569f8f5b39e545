package templates

import (
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/mutate"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// Contents is everything that goes into a catalog. Nothing in it may change afterwards.
type Contents struct {
	// Sources are layers, lowest first. The cluster's templates lie above them.
	Sources          []*Source
	ClusterTemplates []*v1alpha1.ClusterBaseTemplate
	Templates        []*v1alpha1.BaseTemplate
	// CRDs are the cluster's. Only the kinds that templates target are needed.
	CRDs []*CRD
	// ConfigMaps hold parameter sets. Only those count that a configMap generator names, and those
	// labelled undercoat.dev/params in Undercoat's namespace.
	ConfigMaps []*corev1.ConfigMap
	// APIServer is nil where there is no cluster to ask.
	APIServer *APIServer
}

// Compiler makes catalogs, and compiles again only what changed since the last one.
// It is safe for concurrent use.
type Compiler struct {
	settings *compile.Settings
	// engine has no catalog. Each Catalog gets a copy with its own.
	engine mutate.Engine

	mutex sync.Mutex
	// compiled is the last catalog, and tried that of a trial after it.
	compiled, tried *catalog.Catalog
	// serverSettings are the settings with what is known of server.
	server         *APIServer
	serverSettings *compile.Settings
}

// NewCompiler checks the options.
func NewCompiler(options Options) (*Compiler, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	settings, err := options.compileSettings()
	if err != nil {
		return nil, err
	}
	return &Compiler{settings: settings, serverSettings: settingsFor(settings, nil), engine: options.engine(settings)}, nil
}

// Compile never fails: a bad template is in the catalog with its problems, and harms no other.
func (c *Compiler) Compile(contents Contents) *Catalog {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.compiled, c.tried = catalog.Build(c.settingsOf(contents), contents.withLibrary(), c.compiled, c.tried), nil
	return newCatalog(c.engine, c.compiled)
}

// Update is [Compiler.Compile] for a caller that knows in which namespaces BaseTemplates have changed.
// contents.Templates holds all those of the listed namespaces. A namespace that is not listed, and has
// none there, keeps what it has in the last catalog, and costs nothing unless it depends on a change.
func (c *Compiler) Update(contents Contents, namespaces ...string) *Catalog {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.compiled, c.tried = catalog.Update(c.settingsOf(contents), contents.withLibrary(), namespaces, c.compiled, c.tried), nil
	return newCatalog(c.engine, c.compiled)
}

// Trial is [Compiler.Compile] for contents that are only to be checked, such as a part of the next
// catalog. The compiler forgets nothing, and the next catalog shares what was compiled.
func (c *Compiler) Trial(contents Contents) *Catalog {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.tried = catalog.Build(c.settingsOf(contents), contents.withLibrary(), nil, c.compiled, c.tried)
	return newCatalog(c.engine, c.tried)
}

func (c *Compiler) settingsOf(contents Contents) *compile.Settings {
	if !contents.APIServer.equal(c.server) {
		c.server, c.serverSettings = contents.APIServer, settingsFor(c.settings, contents.APIServer)
	}
	return c.serverSettings
}

func (c Contents) withLibrary() catalog.Contents {
	sources := []*source.Source{library()}
	for _, layer := range c.Sources {
		sources = append(sources, &layer.content)
	}
	return catalog.Contents{
		Sources:          sources,
		ClusterTemplates: c.ClusterTemplates,
		Templates:        c.Templates,
		CRDs:             kindsOf(c.CRDs),
		ConfigMaps:       c.ConfigMaps,
	}
}
