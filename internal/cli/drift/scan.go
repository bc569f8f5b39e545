// Package drift finds stored objects that admission would treat differently today, and patches them.
package drift

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// NamespaceLookup returns a namespace's metadata.
type NamespaceLookup = func(ctx context.Context, name string) (*metav1.ObjectMeta, error)

// OwnerLookup returns what the author wrote in the pod template of a Pod's workload.
type OwnerLookup = func(ctx context.Context, owner templates.Owner) ([]byte, error)

// Options say what to scan, and against what.
type Options struct {
	Catalog *templates.Catalog
	// Baseline, when set, leaves out the objects for which it gives the same verdict as Catalog. What remains is
	// what the step from one to the other touches.
	Baseline        *templates.Catalog
	LookUpNamespace NamespaceLookup
	LookUpOwner     OwnerLookup
	// LacksRightsFor reports whether a template is not Ready only for want of the caller's rights. It may be nil.
	LacksRightsFor func(*templates.Catalog, templates.Info) bool
	// Namespace is empty for all of them, and for cluster-scoped objects too.
	Namespace string
	// Fix patches the objects that are out of date, and reports what is left. With DryRun the API
	// server checks each patch and stores nothing.
	Fix, DryRun bool
	// Rollout lets Fix make the patches after which a controller replaces its Pods.
	Rollout bool
	// Audit reports what the templates in Audit mode would do, in place of what is out of date.
	Audit bool
	// Progress is called after each page.
	Progress func(resource string, checked, found int)
}

type scan struct {
	options           Options
	client            rest.Interface
	current, baseline *comparer
	findings          *collector
	// reached are the kinds that can get a template. An audit also lists the workloads, to find the idle ones.
	reached []schema.GroupKind
	idle    idleWorkloads
	// unreadable are the templates that the caller lacks the rights for, and leftOut counts the objects that have one.
	unreadable sets.Set[templateKey]
	leftOut    int
}

func newScan(options Options, owners *owners) *scan {
	s := &scan{
		options: options, current: newComparer(options.Catalog, options.LookUpNamespace), findings: newCollector(owners),
		reached: reachedKinds(options.Catalog, options.Baseline), idle: idleWorkloads{withPods: sets.New[string]()},
	}
	s.current.lookUpOwner, s.findings.comparer = options.LookUpOwner, s.current
	s.unreadable = sets.New[templateKey]()
	for _, info := range options.Catalog.Templates() {
		if options.LacksRightsFor != nil && options.LacksRightsFor(options.Catalog, info) {
			s.unreadable.Insert(templateKey{info.Namespace, info.Name})
		}
	}
	if options.Baseline != nil {
		s.baseline = newComparer(options.Baseline, options.LookUpNamespace)
		s.baseline.lookUpOwner, s.current.saved = options.LookUpOwner, s.baseline
	}
	return s
}

// Scan pages through every kind that a template can reach. If some kinds cannot be listed, it
// returns the report on the others with the error.
func Scan(ctx context.Context, config *rest.Config, options Options) (*Report, error) {
	objects, err := Connect(config)
	if err != nil {
		return nil, err
	}
	s := newScan(options, objects.owners)
	s.client = objects.client
	s.current.pods = objects.metadata.Resource(corev1.SchemeGroupVersion.WithResource("pods"))
	s.current.cluster = newClusterReader(s.client, objects.mapper)
	if s.baseline != nil {
		s.baseline.cluster = s.current.cluster
	}
	kinds := s.reached
	if options.Audit {
		kinds = withWorkloads(kinds)
	}
	var errs []error
	for _, kind := range kinds {
		mapping, err := objects.mappingIn(kind, options.Namespace)
		if mapping != nil {
			err = s.list(ctx, mapping)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("the report lacks objects of kind %s: %w", kind, err))
		}
	}
	if s.leftOut > 0 {
		errs = append(errs, fmt.Errorf("the report lacks the objects whose templates need a ConfigMap that you may not read (%d): ask for the right to get it", s.leftOut))
	}
	return s.findings.report(options.DryRun), errors.Join(errs...)
}

func reachedKinds(catalogs ...*templates.Catalog) []schema.GroupKind {
	kinds := []schema.GroupKind{kube.Pod}
	for _, catalog := range catalogs {
		if catalog == nil {
			continue
		}
		more := catalog.SandboxKinds()
		for _, info := range catalog.Templates() {
			for _, target := range info.Targets {
				if info.Namespace == "" && target.Resource != "" && target.Kind.Group != v1alpha1.GroupVersion.Group {
					more = append(more, target.Kind)
				}
			}
		}
		for _, kind := range more {
			if !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

func (s *scan) list(ctx context.Context, mapping *meta.RESTMapping) error {
	objects := resource{client: s.client, mapping: mapping, dryRun: s.options.DryRun}
	return objects.eachPage(ctx, s.options.Namespace, "", func(items []json.RawMessage) error {
		for _, item := range items {
			if err := s.check(ctx, objects, item); err != nil {
				return err
			}
		}
		if s.options.Progress != nil {
			s.options.Progress(mapping.Resource.Resource, s.findings.checked, s.findings.found)
		}
		return nil
	})
}

func (s *scan) check(ctx context.Context, objects resource, item []byte) error {
	stored, err := parseItem(objects.mapping, item)
	if err != nil {
		return err
	}
	if passedOver(stored) {
		return nil
	}
	if s.hasUnreadableTemplate(stored) {
		// Without that template the object would seem out of date, and a fix would take its values away.
		s.idle.see(stored) // An audit must not take its workload for an idle one.
		s.leftOut++
		return nil
	}
	if s.options.Audit {
		return s.audit(ctx, stored)
	}
	s.findings.checked++
	object := asCreated(stored)
	verdict := s.current.verdict(ctx, object)
	isHalfFixed := s.options.Fix && slices.ContainsFunc(managersOf(stored), isOurs)
	if verdict.clean() && !verdict.isSame && !isHalfFixed || s.baseline != nil && isUntouched(s.baseline.verdict(ctx, object), verdict) {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err // the engine's refusal says nothing of the object
	}
	if !s.options.Fix {
		s.current.markFixable(ctx, withoutOurs(stored), verdict)
		return s.findings.add(ctx, stored, outcome{left: verdict})
	}
	f := fixer{comparer: s.current, resource: objects, mayRollOut: s.options.Rollout}
	return s.findings.add(ctx, stored, f.fix(ctx, stored))
}

func (s *scan) hasUnreadableTemplate(stored *jsontree.Node) bool {
	namespace := stored.At("metadata", "namespace").Text()
	return len(s.unreadable) > 0 && slices.ContainsFunc(appliedEntries(stored), func(entry string) bool {
		return s.unreadable.HasAny(templateKey{name: nameOf(entry)}, templateKey{namespace, nameOf(entry)})
	})
}

// isUntouched reports whether an edit makes no difference to an object, given its verdicts without and with it.
func isUntouched(before, after *Verdict) bool {
	if after.differs() && after.Unknown == "" {
		// The object is out of date already, and the edit may only give the revision that it lacks another name.
		return before.Refusal == after.Refusal && reflect.DeepEqual(before.Changes, after.Changes) && slices.Equal(before.Dropped, after.Dropped)
	}
	return reflect.DeepEqual(before, after)
}
