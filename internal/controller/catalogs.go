package controller

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/undercoat-dev/undercoat/internal/apiserver"
	"github.com/undercoat-dev/undercoat/templates"
)

// Catalogs holds the catalog in force, and the files and cluster objects that it is made from.
type Catalogs struct {
	paths            []string
	firstFingerprint uint64
	compiler         *templates.Compiler
	// apiServer is nil without a cluster.
	apiServer *apiserver.Reader
	// retriesAPIServer says that a read of it has failed, and may succeed if it is repeated.
	retriesAPIServer atomic.Bool
	current          atomic.Pointer[templates.Catalog]
	history          *history
	// onReload is called when the files have changed, and onSwap when the catalog has. Neither may block.
	onReload, onSwap func()
	files            fileLayers

	mutex sync.Mutex
	// contents lacks the BaseTemplates, which only the catalog keeps.
	contents templates.Contents
	// fromFiles is the catalog of the files alone.
	fromFiles *templates.Catalog
}

// NewCatalogs reads the paths, which must be good. There is no catalog until UseFilesAlone is
// called or a Cluster has read its templates. The API server's reader is nil without a cluster.
func NewCatalogs(ctx context.Context, options templates.Options, paths []string, apiServer *apiserver.Reader) (*Catalogs, error) {
	compiler, err := templates.NewCompiler(options)
	if err != nil {
		return nil, err
	}
	c := &Catalogs{
		paths: paths, firstFingerprint: fingerprint(paths),
		compiler: compiler, apiServer: apiServer, history: newHistory(), onReload: func() {}, onSwap: func() {},
	}
	if c.contents.Sources, c.fromFiles, err = c.loadFiles(ctx, nil); err != nil {
		return nil, err
	}
	return c, nil
}

// Current returns the catalog in force, or nil before the first one.
func (c *Catalogs) Current() *templates.Catalog { return c.current.Load() }

// WithRevisions returns a recent catalog that has the revisions of an applied annotation, or nil.
// It waits a moment for revisions that this replica has not seen yet.
func (c *Catalogs) WithRevisions(ctx context.Context, namespace, applied string) *templates.Catalog {
	return c.history.find(ctx, namespace, applied)
}

// UseFilesAlone puts the files in force with no cluster above them.
func (c *Catalogs) UseFilesAlone() { c.setCluster(templates.Contents{}) }

// setCluster takes the BaseTemplates of the namespaces in which they have changed, as [templates.Compiler.Update] does.
func (c *Catalogs) setCluster(contents templates.Contents, namespaces ...string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	contents.Sources = c.contents.Sources
	c.contents = contents
	c.contents.Templates = nil
	c.swap(c.compiler.Update(contents, namespaces...))
}

func (c *Catalogs) setFiles(sources []*templates.Source, alone *templates.Catalog) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.contents.Sources, c.fromFiles = sources, alone
	if c.Current() != nil {
		c.swap(c.compiler.Update(c.contents))
	}
	c.onReload()
}

func (c *Catalogs) swap(catalog *templates.Catalog) {
	c.history.add(catalog)
	c.current.Store(catalog)
	c.onSwap()
}

func (c *Catalogs) sources() []*templates.Source {
	_, contents := c.snapshot()
	return contents.Sources
}

// snapshot returns the catalog in force and what it is made from, the BaseTemplates aside.
func (c *Catalogs) snapshot() (*templates.Catalog, templates.Contents) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.Current(), c.contents
}

func (c *Catalogs) filesAlone() *templates.Catalog {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.fromFiles
}
