package controller

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// libraryPrefix starts the names of the built-in templates, which no sync can bring.
const libraryPrefix = "builtin."

// filesReview says whether new files may take the place of those in force.
type filesReview struct {
	// alone is the catalog of the new files, and after has the cluster's templates above them.
	alone, after *templates.Catalog
	// faults need an edit. waits are policies that would be off until a parent, a CRD or a ConfigMap arrives.
	faults, waits []error
}

// rejection returns why the files must not be put in force now, or nil.
func (r filesReview) rejection() error { return errors.Join(slices.Concat(r.faults, r.waits)...) }

// reviewFiles holds new files to the rules for saving a ClusterBaseTemplate: no template may get a
// problem that is final, and no policy may be switched off. Problems that the files in force have
// too do not count, so they block no other change.
func (c *Catalogs) reviewFiles(ctx context.Context, cluster templates.Contents, inForce, next []*templates.Source) filesReview {
	var review filesReview
	review.alone, review.faults = c.compileAlone(ctx, next)
	review.after = review.alone
	if len(review.faults) > 0 {
		return review
	}
	if c.files.cluster != nil {
		cluster.CRDs = c.files.cluster.withTargets(ctx, cluster.CRDs, review.alone)
		review.after = c.trial(cluster, next)
	}
	if notReady := slices.DeleteFunc(review.after.Templates(), templates.Info.Ready); len(notReady) > 0 {
		review.faults, review.waits = newlyBroken(c.trial(cluster, inForce).Templates(), notReady)
	}
	return review
}

func (c *Catalogs) trial(cluster templates.Contents, sources []*templates.Source) *templates.Catalog {
	cluster.Sources, cluster.APIServer = sources, c.server()
	return c.compiler.Trial(cluster)
}

// compileAlone returns the catalog of the sources without a cluster, and the problems that no cluster can solve.
func (c *Catalogs) compileAlone(ctx context.Context, sources []*templates.Source) (*templates.Catalog, []error) {
	alone := c.trial(templates.Contents{}, sources)
	faults := finalProblems(alone.Templates()...)
	if len(faults) > 0 && c.apiServer != nil {
		// A field that this build does not know may be one that the API server has.
		c.readSchemas(ctx, targetsOf(alone, nil))
		alone = c.trial(templates.Contents{}, sources)
		faults = finalProblems(alone.Templates()...)
	}
	return alone, faults
}

func finalProblems(infos ...templates.Info) (faults []error) {
	for _, info := range infos {
		for _, problem := range info.Problems {
			if !problem.Pending {
				faults = append(faults, problem)
			}
		}
	}
	return faults
}

// newlyBroken returns the reasons against a change. It takes all templates before it, and those that are not Ready after it.
func newlyBroken(before, notReady []templates.Info) (faults, waits []error) {
	// A name can be in several layers, which differ in their file or their uid.
	type layer struct {
		name, file string
		uid        types.UID
	}
	nameOf := func(info templates.Info) string { return path.Join(info.Namespace, info.Name) }
	layerOf := func(info templates.Info) layer { return layer{nameOf(info), info.File, info.UID} }
	earlier, names, policies := map[layer]templates.Info{}, sets.New[string](), sets.New[string]()
	for _, info := range before {
		earlier[layerOf(info)] = info
		names.Insert(nameOf(info))
		if info.Match != nil {
			policies.Insert(nameOf(info))
		}
	}
	for _, info := range notReady {
		was, existed := earlier[layerOf(info)]
		final := finalProblems(info)
		if info.File != "" && len(final) > 0 && len(finalProblems(was)) == 0 {
			faults = append(faults, final...)
			continue
		}
		// A policy that moves to another file is still that policy.
		wasPolicy := was.Match != nil || (!existed && policies.Has(nameOf(info)))
		if !wasPolicy {
			continue
		}
		cause := &templates.NotReadyError{Name: nameOf(info), Problems: info.Problems}
		switchedOff := fmt.Errorf("this would switch off the policy %q: %w", nameOf(info), info.Problems[0])
		missing, lacksParent := errors.AsType[*templates.UnknownTemplateError](cause)
		// A parent that this very change takes away is not on its way.
		cannotArrive := lacksParent && (strings.HasPrefix(missing.Name, libraryPrefix) || names.Has(missing.Name))
		if len(final) > 0 || cannotArrive {
			faults = append(faults, switchedOff)
		} else {
			waits = append(waits, switchedOff)
		}
	}
	return faults, waits
}

// clusterContents returns what the cluster adds to the files, less the BaseTemplates: a tenant has no say in them.
func (c *Catalogs) clusterContents(ctx context.Context) (templates.Contents, error) {
	catalog, contents := c.snapshot()
	if catalog != nil || c.files.cluster == nil {
		return contents, nil
	}
	// The first catalog is still to be built, from these caches.
	var stored v1alpha1.ClusterBaseTemplateList
	var parameters corev1.ConfigMapList
	cached := c.files.cluster.cached
	listed, err := c.files.cluster.readListedConfigMaps(ctx)
	if err := errors.Join(err, cached.List(ctx, &stored), cached.List(ctx, &parameters)); err != nil {
		return contents, fmt.Errorf("reading the cluster's templates: %w", err)
	}
	contents.ClusterTemplates, contents.ConfigMaps = pointersTo(stored.Items), append(pointersTo(parameters.Items), listed...)
	return contents, nil
}

func pointersTo[T any](items []T) []*T {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	return pointers
}

// withTargets adds the CRDs of the kinds that the files target and do not define.
func (c *Cluster) withTargets(ctx context.Context, crds []*templates.CRD, files *templates.Catalog) []*templates.CRD {
	kinds := sets.New[schema.GroupKind]()
	for _, info := range files.Templates() {
		for _, target := range info.Targets {
			if target.Resource == "" {
				kinds.Insert(target.Kind)
			}
		}
	}
	for kind := range kinds {
		if crd := c.CRD(ctx, kind); crd != nil && !slices.Contains(crds, crd) {
			crds = append(slices.Clip(crds), crd)
		}
	}
	return crds
}
