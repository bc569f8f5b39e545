package controller

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"time"

	"github.com/go-logr/logr"

	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

// filePoll is how often the paths are looked at. Polling also sees what file events miss: the
// swapped link of a mounted ConfigMap, a folder that is replaced, a network file system.
const filePoll = 250 * time.Millisecond

// WatchFiles reloads the paths when they change, until ctx ends. While any of them is bad, the
// last good ones stay in force.
func (c *Catalogs) WatchFiles(ctx context.Context) {
	if len(c.paths) == 0 {
		return
	}
	log := logr.FromContextOrDiscard(ctx)
	ticker := time.NewTicker(filePoll)
	defer ticker.Stop()
	loaded, previous := c.firstFingerprint, c.firstFingerprint
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Wait until the files hold still: one that is half written can be a valid, empty template.
		now := fingerprint(c.paths)
		settled := now == previous
		previous = now
		if now == loaded || !settled {
			continue
		}
		sources, alone, err := c.loadFiles(ctx, c.sources())
		if fingerprint(c.paths) != now {
			continue
		}
		loaded = now
		if err != nil {
			log.Error(err, "The template files are bad; the last good ones stay in force")
			continue
		}
		c.setFiles(sources, alone)
		log.Info("Reloaded the template files")
	}
}

// loadFiles reads the paths and compiles them alone. What the cluster may supply, such as a CRD, is no fault.
func (c *Catalogs) loadFiles(ctx context.Context, earlier []*templates.Source) ([]*templates.Source, *templates.Catalog, error) {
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
		return nil, nil, err
	}
	alone, err := c.compileAlone(sources)
	if err != nil && c.apiServer != nil {
		// A field that this build does not know may be one that the API server has.
		c.readSchemas(ctx, targetsOf(alone, nil))
		alone, err = c.compileAlone(sources)
	}
	return sources, alone, err
}

func (c *Catalogs) compileAlone(sources []*templates.Source) (*templates.Catalog, error) {
	alone := c.compiler.Trial(templates.Contents{Sources: sources, APIServer: c.server()})
	var faults []error
	for _, info := range alone.Templates() {
		for _, problem := range info.Problems {
			if !problem.Pending {
				faults = append(faults, problem)
			}
		}
	}
	return alone, errors.Join(faults...)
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
