package mutate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

var minimalPodSpec = jsontree.MustParse(`{"containers":[{"name":"app","image":"app:1"}]}`)

// Try runs a template on a minimal object of each of its kinds, and warns of computed values that never settle or that
// pass a limit. The warnings are Pending problems, since real objects may fare better.
func (e *Engine) Try(ctx context.Context, key source.Key) []source.Problem {
	entry := e.Catalog.Get(key)
	if entry == nil {
		return nil
	}
	var warnings []source.Problem
	for _, variant := range entry.Variants() {
		// One warning is enough, and a template that uses up its budget should not do so for every kind.
		if warnings = e.tryVariant(ctx, variant); len(warnings) > 0 {
			break
		}
	}
	return warnings
}

func (e *Engine) tryVariant(ctx context.Context, entry *catalog.Entry) []source.Problem {
	if !entry.Ready() || entry.Template.Kind == nil {
		return nil
	}
	if !slices.ContainsFunc(entry.Merges, func(part catalog.Part) bool { return part.Template.GoTemplate }) {
		return nil
	}
	object := e.minimalObject(entry.Template)
	a := e.newAdmission(ctx, Request{Object: object, Namespace: metav1.NamespaceDefault}, authorship.Applied, &Result{})
	a.named, a.onlyNamed = []placedEntry{{entry: entry}}, true
	_, err := a.newPass(object, sets.New(entry)).run()
	if !errors.Is(err, errNotConverged) && !compute.IsFinal(err) {
		return nil
	}
	warning := entry.Template.Definition.Problem(nil, "on a minimal %s, %v", entry.Template.Target.Kind, err)
	warning.Pending = true
	return []source.Problem{warning}
}

// minimalObject returns an object of the template's target, with one container if the kind holds a pod spec.
func (e *Engine) minimalObject(t *compile.Template) *jsontree.Node {
	object := jsontree.MustParse(fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":"trial"}}`,
		t.Target.WithVersion(t.Kind.Versions[0]).GroupVersion(), t.Kind.Kind))
	podTemplateAt := e.Catalog.Settings().Sandboxes[t.Target]
	for _, workload := range kube.Workloads {
		if workload.Group == t.Target.Group && workload.Kind == t.Target.Kind {
			podTemplateAt = workload.Path
		}
	}
	if podTemplateAt == nil && t.Target != kube.Pod {
		return object
	}
	return object.WithAt(append(slices.Clip(podTemplateAt), "spec"), minimalPodSpec)
}
