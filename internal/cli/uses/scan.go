// Package uses finds the templates and the stored objects that depend on a template.
package uses

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/cli/drift"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// Objects is a cluster's stored objects. [drift.Objects] is one.
type Objects interface {
	// Each visits the live objects of a kind, in one namespace or in all.
	Each(ctx context.Context, kind schema.GroupKind, namespace string, visit func(*jsontree.Node) error) error
	// TopOf returns the top of an object's chain of controllers.
	TopOf(ctx context.Context, object *jsontree.Node) drift.Owner
}

// Options say where to look.
type Options struct {
	// Namespace is empty for all of them, and for cluster-scoped objects too.
	Namespace string
	// PastKinds are the targets of templates that may be gone.
	PastKinds       []schema.GroupKind
	LookUpNamespace drift.NamespaceLookup
	// Progress is called before each kind.
	Progress func(kind string, checked, found int)
}

type scan struct {
	graph          *Graph
	options        Options
	annotationKeys []string
	policyKinds    map[schema.GroupKind]bool
	// referable holds the objects found so far that others can take their Pods from.
	referable map[drift.Owner]bool
	// unmatchable is the first reason why a match could not be tried.
	unmatchable error
}

// Scan pages through every kind that can depend on the graph's subject. If some kinds cannot be
// listed, it returns the report on the others with the error.
func Scan(ctx context.Context, objects Objects, graph *Graph, options Options) (*Report, error) {
	s := &scan{
		graph: graph, options: options, annotationKeys: graph.catalog.AnnotationKeys(),
		policyKinds: graph.policyKinds(), referable: map[drift.Owner]bool{},
	}
	found := newCollector()
	graph.addTemplates(found)
	var errs []error
	for _, kind := range s.kinds() {
		if options.Progress != nil {
			options.Progress(kind.Kind, found.checked, found.objects)
		}
		err := objects.Each(ctx, kind, options.Namespace, func(object *jsontree.Node) error {
			found.checked++
			if reasons := s.reasonsOf(ctx, object); len(reasons) > 0 {
				found.addObject(objects.TopOf(ctx, object), object, reasons)
				s.noteReferable(object)
			}
			return ctx.Err()
		})
		if err != nil {
			errs = append(errs, fmt.Errorf("the report lacks objects of kind %s: %w", kind, err))
		}
	}
	if s.unmatchable != nil {
		errs = append(errs, fmt.Errorf("the report may lack objects that a match selects: %w", s.unmatchable))
	}
	return found.report(), errors.Join(errs...)
}

// kinds lists owners before what they make, and what is referred to before what refers to it.
func (s *scan) kinds() []schema.GroupKind {
	var kinds []schema.GroupKind
	// A kind that comes twice stays in its last place.
	add := func(more ...schema.GroupKind) {
		for _, kind := range more {
			kinds = append(slices.DeleteFunc(kinds, func(earlier schema.GroupKind) bool { return earlier == kind }), kind)
		}
	}
	add(s.options.PastKinds...)
	add(s.graph.targets()...)
	add(drift.ReachedKinds(s.graph.catalog)...)
	for _, workload := range kube.Workloads {
		add(schema.GroupKind{Group: workload.Group, Kind: workload.Kind})
	}
	for _, ref := range references {
		add(ref.from)
	}
	add(kube.AgentSandbox, kube.Pod)
	return slices.DeleteFunc(kinds, func(kind schema.GroupKind) bool { return kind.Group == v1alpha1.GroupVersion.Group })
}

// reasonsOf returns every way in which an object depends on the subject.
func (s *scan) reasonsOf(ctx context.Context, object *jsontree.Node) []Reason {
	namespace, kind := object.At("metadata", "namespace").Text(), kube.KindOf(object).GroupKind()
	reasons := s.annotated(namespace, object.Get("metadata"), "")
	if s.policyKinds[kind] {
		reasons = append(reasons, s.matched(ctx, namespace, templates.Request{Parsed: drift.AsCreated(object)}, "")...)
	}
	kube.EditPodTemplates(object, func(path []string, podTemplate *jsontree.Node) *jsontree.Node {
		at := strings.ReplaceAll(strings.Join(path, "."), "."+kube.Star, "[*]")
		reasons = append(reasons, s.annotated(namespace, podTemplate.Get("metadata"), at)...)
		if s.policyKinds[kube.Pod] && !kube.TakesPodsFromPool(object) {
			reasons = append(reasons, s.matchedPods(ctx, object, podTemplate, at)...)
		}
		return podTemplate
	})
	for _, part := range embeddedIn(object) {
		reasons = append(reasons, s.annotated(namespace, part.metadata, part.at)...)
		if part.made != nil && s.policyKinds[kube.KindOf(part.made).GroupKind()] {
			reasons = append(reasons, s.matched(ctx, namespace, templates.Request{Object: part.made.Append(nil)}, part.at)...)
		}
	}
	return withoutRepeats(append(reasons, s.referred(object)...))
}

// annotated reads the names and the applied annotation in one metadata.
func (s *scan) annotated(namespace string, metadata *jsontree.Node, at string) (reasons []Reason) {
	// As at admission, only a comma separates: "web db" is one name, which no template has.
	items := func(annotation string) []string {
		items := strings.Split(metadata.At("annotations", annotation).Text(), ",")
		for i, item := range items {
			items[i] = strings.TrimSpace(item)
		}
		return items
	}
	for _, annotation := range s.annotationKeys {
		for _, name := range items(annotation) {
			if key := s.graph.resolve(namespace, name); s.graph.depends(key) {
				reasons = append(reasons, s.graph.reason(Names, key, at))
			}
		}
	}
	for _, item := range items(v1alpha1.AppliedAnnotation) {
		if key := s.graph.resolveApplied(namespace, item); s.graph.depends(key) {
			reasons = append(reasons, s.graph.reason(Applied, key, at))
		}
	}
	return reasons
}

// matchedPods tries the policies on the Pod that a controller would make, so that a workload without Pods counts too.
func (s *scan) matchedPods(ctx context.Context, workload, podTemplate *jsontree.Node, at string) []Reason {
	maker := kube.PodMakerOf(workload)
	// The engine takes an edited node for a template's work, so the Pod goes as text.
	request := templates.Request{Object: maker.Pod(podTemplate).Append(nil)}
	if maker.Account != "" {
		request.User = serviceaccount.MakeUsername(metav1.NamespaceSystem, maker.Account)
	}
	return s.matched(ctx, workload.At("metadata", "namespace").Text(), request, at)
}

func (s *scan) matched(ctx context.Context, namespace string, request templates.Request, at string) (reasons []Reason) {
	request.Namespace, request.LookUpNamespace = namespace, s.options.LookUpNamespace
	policies, err := s.graph.catalog.Matching(ctx, request)
	if s.unmatchable == nil {
		s.unmatchable = err
	}
	for _, policy := range policies {
		if key := ParseKey(policy); s.graph.depends(key) {
			reasons = append(reasons, s.graph.reason(Match, key, at))
		}
	}
	return reasons
}

func withoutRepeats(reasons []Reason) []Reason {
	seen := map[string]bool{}
	return slices.DeleteFunc(reasons, func(reason Reason) bool {
		text := reason.String()
		isRepeat := seen[text]
		seen[text] = true
		return isRepeat
	})
}
