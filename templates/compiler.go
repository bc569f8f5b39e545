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
	// ConfigMaps hold parameter sets. Only those labelled undercoat.dev/params in Undercoat's namespace count.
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
	// compiled holds the templates of the last catalog, and tried those of a trial after it.
	compiled, tried catalog.Cache
	// serverSettings are the settings with what is known of server. A template is compiled again when they change.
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
	built := c.build(contents)
	c.compiled, c.tried = built.Cache(), nil
	return newCatalog(c.engine, built)
}

// Trial is [Compiler.Compile] for contents that are only to be checked, such as a part of the next
// catalog. The compiler forgets nothing, and the next catalog shares what was compiled.
func (c *Compiler) Trial(contents Contents) *Catalog {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	built := c.build(contents)
	c.tried = built.Cache()
	return newCatalog(c.engine, built)
}

func (c *Compiler) build(contents Contents) *catalog.Catalog {
	sources := []*source.Source{library()}
	for _, layer := range contents.Sources {
		sources = append(sources, &layer.content)
	}
	if !contents.APIServer.equal(c.server) {
		c.server, c.serverSettings = contents.APIServer, settingsFor(c.settings, contents.APIServer)
	}
	return catalog.Build(c.serverSettings, catalog.Contents{
		Sources:          sources,
		ClusterTemplates: contents.ClusterTemplates,
		Templates:        contents.Templates,
		CRDs:             kindsOf(contents.CRDs),
		ConfigMaps:       contents.ConfigMaps,
	}, c.compiled, c.tried)
}
