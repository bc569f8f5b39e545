package controller

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// filePoll is how often the paths are looked at. Polling also sees what file events miss: the
	// swapped link of a mounted ConfigMap, a folder that is replaced, a network file system.
	filePoll = 250 * time.Millisecond
	// recheckInterval is how often rejected templates are checked again, since what they lack can arrive.
	recheckInterval = time.Second
)

// fileLayers is the state of the layers that are made of files: the chart's, and above it those of the paths.
type fileLayers struct {
	// cluster is nil if there is none, and chart if the replica does not follow the chart's ConfigMap.
	cluster *Cluster
	chart   *chartTemplates
	// changing is held from the check of new files until they are in force.
	changing      sync.Mutex
	pathsRejected atomic.Bool
}

// Rejected reports whether the newest version of the chart's templates, and that of the paths, is not in force.
func (c *Catalogs) Rejected() (chart, paths bool) {
	return c.files.chart != nil && c.files.chart.rejected.Load(), c.files.pathsRejected.Load()
}

// layers returns the sources in force. Each path has one, and the chart's come before them.
func (c *Catalogs) layers() (chart, paths []*templates.Source) {
	sources := c.sources()
	split := len(sources) - len(c.paths)
	return sources[:split:split], sources[split:]
}

// WatchFiles reloads the paths when they change, until ctx ends. While any of them is bad, or would
// switch a policy off, the last good ones stay in force.
func (c *Catalogs) WatchFiles(ctx context.Context) {
	if len(c.paths) == 0 {
		return
	}
	log := logr.FromContextOrDiscard(ctx)
	poll, recheck := time.NewTicker(filePoll), time.NewTicker(recheckInterval)
	defer poll.Stop()
	defer recheck.Stop()
	loaded, previous := c.firstFingerprint, c.firstFingerprint
	// held are sources that were read and rejected. Only a cluster can make them good without an edit.
	var held []*templates.Source
	hadCatalog := false
	for {
		if catalog := c.Current(); catalog != nil && !hadCatalog {
			hadCatalog = true
			logNotReady(log, catalog)
		}
		select {
		case <-ctx.Done():
			return
		case <-recheck.C:
			if held != nil && c.files.cluster != nil && c.offerPaths(ctx, held) == nil {
				held = nil
			}
			continue
		case <-poll.C:
		}
		// Wait until the files hold still: one that is half written can be a valid, empty template.
		now := fingerprint(c.paths)
		settled := now == previous
		previous = now
		if now == loaded || !settled {
			continue
		}
		_, inForce := c.layers()
		sources, err := c.readPaths(inForce)
		if fingerprint(c.paths) != now {
			continue
		}
		loaded, held = now, nil
		if err == nil {
			err = c.offerPaths(ctx, sources)
		}
		if err != nil {
			held = sources
			c.files.pathsRejected.Store(true)
			log.Error(err, "The template files are bad; the last good ones stay in force")
		}
	}
}

// offerPaths puts new sources of the paths in force, or returns why not.
func (c *Catalogs) offerPaths(ctx context.Context, sources []*templates.Source) error {
	c.files.changing.Lock()
	defer c.files.changing.Unlock()
	cluster, err := c.clusterContents(ctx)
	if err != nil {
		return err
	}
	chart, _ := c.layers()
	next := slices.Concat(chart, sources)
	review := c.reviewFiles(ctx, cluster, c.sources(), next)
	if err := review.rejection(); err != nil {
		return err
	}
	c.setFiles(next, review.alone)
	c.files.pathsRejected.Store(false)
	log := logr.FromContextOrDiscard(ctx)
	log.Info("Reloaded the template files")
	logNotReady(log, review.after)
	return nil
}

// logNotReady names the files' templates that cannot be used, since they have no status that would.
func logNotReady(log logr.Logger, catalog *templates.Catalog) {
	for _, info := range catalog.Templates() {
		if info.File != "" && !info.Ready() {
			log.Error(info.Problems[0], "A template is not Ready, so it applies to nothing", "template", info.Name)
		}
	}
}

// loadFiles reads the paths and compiles them alone. What the cluster may supply, such as a CRD, is no fault.
func (c *Catalogs) loadFiles(ctx context.Context, earlier []*templates.Source) ([]*templates.Source, *templates.Catalog, error) {
	sources, err := c.readPaths(earlier)
	if err != nil {
		return nil, nil, err
	}
	alone, faults := c.compileAlone(ctx, sources)
	return sources, alone, errors.Join(faults...)
}

// readPaths parses only the files that differ from those of the earlier sources, if there are any.
func (c *Catalogs) readPaths(earlier []*templates.Source) ([]*templates.Source, error) {
	var sources []*templates.Source
	var faults []error
	for i, path := range c.paths {
		load := func() (*templates.Source, error) { return templates.Load(path) }
		if earlier != nil {
			load = earlier[i].Reload
		}
		source, err := load()
		sources, faults = append(sources, source), append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return sources, nil
}

// fingerprint changes when a file in the paths is added, removed or written.
func fingerprint(paths []string) uint64 {
	hash := fnv.New64a()
	for _, path := range paths {
		files, err := manifest.Files(path)
		_, _ = fmt.Fprintln(hash, files, err)
		for _, file := range files {
			if info, err := os.Stat(file); err == nil {
				_, _ = fmt.Fprintln(hash, info.Size(), info.Mode(), info.ModTime().UnixNano())
			}
		}
	}
	return hash.Sum64()
}
