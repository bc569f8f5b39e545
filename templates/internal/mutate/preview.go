package mutate

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/update"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// Preview is [Engine.Apply] for an object from a file, as if it were sent with kubectl apply.
// The pod templates of a workload show what its Pods will get.
func (e *Engine) Preview(ctx context.Context, request Request) (*Result, error) {
	result := &Result{Before: request.Object}
	request.onUnknownNamespace = func(name string) { result.UnknownNamespace = name }
	a := e.newAdmission(ctx, request, authorship.Applied, result)
	if request.OldObject != nil {
		request.OldObject, request.Object = update.WithOwners(request.OldObject, request.Object, a.shape)
		arrival := authorship.Applied
		if update.IsFromCluster(request.Object) {
			arrival = authorship.Admitted
		}
		a = e.newAdmission(ctx, request, arrival, result)
	}
	var err error
	if result.After, err = a.preview(); err != nil {
		if result.UnknownNamespace != "" {
			err = fmt.Errorf("%w (no Namespace %s is given, so it counts as having no labels)", err, result.UnknownNamespace)
		}
		return nil, err
	}
	if request.OldObject != nil {
		result.After = update.WithOwnersOf(result.Before, result.After)
	}
	return result, nil
}

func (a *admission) preview() (*jsontree.Node, error) {
	if a.kind == kube.Pod {
		return a.admit()
	}
	if !compile.CanTarget(a.kind.Group) {
		return a.object, nil
	}
	var forPods []string
	a.request.Use, forPods = a.splitUse()
	object, err := a.admit()
	if err != nil {
		return nil, err
	}
	a.newHinter(object, forPods).run()
	if kube.TakesPodsFromPool(object) {
		return object, nil
	}
	object = kube.EditPodTemplates(object, func(_ []string, template *jsontree.Node) *jsontree.Node {
		if err == nil {
			template, err = a.previewPodsOf(object, template, forPods)
		}
		return template
	})
	return object, err
}

// previewPodsOf admits a pod template as the Pod that a controller would make of it.
func (a *admission) previewPodsOf(workload, template *jsontree.Node, use []string) (*jsontree.Node, error) {
	maker := kube.PodMakerOf(workload)
	pods := a.admissionOfPod(maker, template, use, a.result)
	// A sandbox is stored as the preview shows it, and a policy for Pods does not change that.
	pods.onlyNamed = a.podTemplateAt != nil
	pod, err := pods.admit()
	if err != nil {
		return template, err
	}
	if a.podTemplateAt != nil {
		// agent-sandbox keeps copying a pod template's annotations to its Pod, over the Pod's own record.
		for _, path := range [][]string{appliedPath, inheritedPath} {
			pod = pod.WithAt(path, template.At(path...))
		}
	}
	return maker.Template(pod, template), nil
}

// admissionOfPod returns the admission of the Pod that the object's controller would make of a pod template.
func (a *admission) admissionOfPod(maker *kube.PodMaker, template *jsontree.Node, use []string, result *Result) *admission {
	request := Request{
		Object:          maker.Pod(template),
		Namespace:       a.namespace,
		Use:             use,
		LookUpNamespace: a.request.LookUpNamespace,

		onUnknownNamespace: a.request.onUnknownNamespace,
	}
	if maker.Account != "" {
		request.User = serviceaccount.MakeUsername(metav1.NamespaceSystem, maker.Account)
	}
	pods := a.engine.newAdmission(a.ctx, request, authorship.FromWorkload, result)
	pods.claimedVolumes = kube.ClaimedVolumes(a.object.Get("spec"))
	// The webhook reads the built-in workloads, and no other kind that makes Pods.
	if _, isRead := kube.WorkloadOf(a.kind); isRead {
		pods.writtenPodTemplate = template
	}
	return pods
}

// splitUse sorts the names of Request.Use into those for the object itself and those for its Pods.
// One stream holds objects of many kinds, so a name that is for neither is dropped.
func (a *admission) splitUse() (forObject, forPods []string) {
	if a.podTemplateAt != nil {
		return a.request.Use, nil
	}
	for _, name := range a.request.Use {
		entry := a.lookup(name)
		if entry == nil {
			forPods = append(forPods, name)
			continue
		}
		t := entry.Template
		hasOnlyMetadata := t.Definition.Kindless && t.Partial().Root.Get("spec") == nil
		switch {
		case t.ForPods, hasOnlyMetadata:
			forPods = append(forPods, name)
		case t.Target == a.kind, t.Definition.Kindless && a.firstPodTemplate() != "":
			forObject = append(forObject, name)
		}
	}
	return forObject, forPods
}
