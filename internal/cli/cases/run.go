package cases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/cli/lint"
	"github.com/undercoat-dev/undercoat/internal/cli/patchcheck"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/templates"
)

// Runner runs cases, one at a time.
type Runner struct {
	// Options hold for every case. A case's own cluster name, labels and version win.
	Options templates.Options
	// Paths are layers beneath each case's own templates.
	Paths []string
	// Update rewrites whole results and warnings that differ.
	Update bool

	catalogs map[string]*templates.Catalog
	// kinds are those of the last catalog.
	kinds lint.Kinds
}

// Verdict is how a case went.
type Verdict struct {
	*Case
	// Failure says how the outcome differs, or why the case could not run. It is empty for a pass.
	Failure string
	// Notices are warnings about the case's own input. A case may expect them, and need not.
	Notices  []string
	Updated  bool
	Duration time.Duration
}

// outcome is what the engine made of a case's input.
type outcome struct {
	input, object     *jsontree.Node
	warnings, notices []string
	refusal           error
}

// Run runs one case.
func (r *Runner) Run(ctx context.Context, c *Case) Verdict {
	start, verdict := time.Now(), Verdict{Case: c}
	c.notices = nil
	var err error
	if verdict.Updated, err = r.run(ctx, c); err != nil {
		verdict.Failure = printable.Message(err)
	}
	verdict.Notices, verdict.Duration = c.notices, time.Since(start)
	return verdict
}

func (r *Runner) run(ctx context.Context, c *Case) (updated bool, err error) {
	got, err := r.admit(ctx, c)
	if err != nil {
		return false, err
	}
	got.notices = c.notices
	expect, err := c.expectations(r.Update)
	if err != nil {
		return false, err
	}
	if err = got.compare(expect); err == nil || !r.Update || got.refusal != nil {
		return false, err
	}
	expect = got.recordedIn(expect)
	if err = got.compare(expect); err == nil {
		err = c.record(expect)
	}
	return err == nil, err
}

func (r *Runner) admit(ctx context.Context, c *Case) (*outcome, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	input, unread := c.object("input")
	catalog, broken := r.catalog(c)
	if err := errors.Join(unread, broken); err != nil {
		return nil, err
	}
	namespace := c.spec.Get("namespace")
	own, given := input.At("metadata", "namespace").Text(), namespace.Get("name").Text()
	if own != "" && given != "" && own != given {
		return nil, c.fault(fmt.Sprintf("the input is in %q: make them agree, or leave one out", own), "spec", "namespace", "name")
	}
	request := templates.Request{Object: input.Append(nil), Namespace: cmp.Or(own, given, "default"), Use: textsOf(c.spec.Get("use"))}
	request.User, request.Groups = c.spec.At("user", "name").Text(), textsOf(c.spec.At("user", "groups"))
	if warning := r.kinds.Check(input); warning != "" {
		c.notices = append(c.notices, warning)
	}
	old, err := c.old(input, request.Namespace)
	if err != nil {
		return nil, err
	}
	if old != nil {
		input = withCurrentRevisions(input, catalog, request.Namespace)
		request.Object, request.OldObject = input.Append(nil), withCurrentRevisions(old, catalog, request.Namespace).Append(nil)
	}
	if namespace.Get("labels") != nil || namespace.Get("annotations") != nil {
		request.LookUpNamespace = func(_ context.Context, name string) (*metav1.ObjectMeta, error) {
			labels := map[string]string{corev1.LabelMetadataName: name}
			maps.Copy(labels, namespace.Get("labels").StringMap())
			return &metav1.ObjectMeta{Name: name, Labels: labels, Annotations: namespace.Get("annotations").StringMap()}, nil
		}
	}
	result, refusal := catalog.Preview(ctx, request)
	if refusal != nil {
		return &outcome{input: withoutRevisions(input), refusal: refusal}, ctx.Err()
	}
	if name := result.UnknownNamespace; name != "" {
		c.notices = append(c.notices, fmt.Sprintf("the namespace %s is not known, so selectors see no label but its name: give spec.namespace.labels, if only as {}", name))
	}
	return outcomeOf(input, result)
}

// outcomeOf returns an error for a wrong patch. That is no refusal, so no case can expect it, and
// --update does not record it.
func outcomeOf(input *jsontree.Node, result *templates.Result) (*outcome, error) {
	admitted := result.Object()
	if err := patchcheck.Verify(input.Append(nil), result.Patch, admitted); err != nil {
		return nil, err
	}
	object, err := jsontree.Parse(admitted)
	if err != nil {
		return nil, err
	}
	return &outcome{input: withoutRevisions(input), object: withoutRevisions(object), warnings: result.Warnings}, nil
}

// catalog fails on any broken template: its match would not be in force, so a case could pass by accident.
func (r *Runner) catalog(c *Case) (*templates.Catalog, error) {
	paths := slices.Clone(r.Paths)
	for _, path := range textsOf(c.spec.Get("templates")) {
		paths = append(paths, c.beside(path))
	}
	if len(paths) == 0 && c.spec.Get("templates").IsNull() {
		paths = []string{filepath.Dir(c.File)}
	}
	options, cluster := r.Options, c.spec.Get("cluster")
	options.ClusterName = cmp.Or(cluster.Get("name").Text(), options.ClusterName)
	options.ClusterVersion = cmp.Or(cluster.Get("version").Text(), options.ClusterVersion)
	if labels := cluster.Get("labels"); labels != nil {
		options.ClusterLabels = labels.StringMap()
	}
	key := fmt.Sprintf("%q %q %q %q %s %s", paths, options.ClusterName, options.ClusterLabels, options.ClusterVersion, c.spec.Get("only"), c.spec.Get("configMaps"))
	if catalog := r.catalogs[key]; catalog != nil {
		return catalog, nil
	}
	catalog, err := c.compile(options, paths)
	if err == nil {
		// Neighbours share their templates, so only the last catalog is worth its memory.
		r.catalogs, r.kinds = map[string]*templates.Catalog{key: catalog}, lint.KindsOf(catalog)
	}
	return catalog, err
}

func (c *Case) compile(options templates.Options, paths []string) (*templates.Catalog, error) {
	compiler, err := templates.NewCompiler(options)
	if err != nil {
		return nil, err
	}
	sources, err := c.sources(paths)
	catalog := compiler.Compile(templates.Contents{Sources: sources})
	errs := []error{err, c.checkOnly(catalog)}
	for _, template := range catalog.Templates() {
		for _, problem := range template.Problems {
			errs = append(errs, problem)
		}
		for _, warning := range template.Warnings {
			// Without the CRD of one of its kinds, a case could pass because the template does nothing.
			if warning.Reason == templates.MissingTarget {
				errs = append(errs, warning)
			}
		}
	}
	return catalog, errors.Join(errs...)
}
