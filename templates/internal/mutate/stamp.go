package mutate

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// This file writes the two annotations on a sandbox's pod template, which the sandbox's controller
// passes on to its Pods: the stamp, and the copy of the sandbox's parameters.

var (
	stampPath         = []string{"metadata", "annotations", v1alpha1.StampAnnotation}
	sandboxParamsPath = []string{"metadata", "annotations", v1alpha1.SandboxParamsAnnotation}
)

// inPodTemplate returns the path from the sandbox's root.
func (a *admission) inPodTemplate(path []string) []string {
	return slices.Concat(a.podTemplateAt, path)
}

// canAnnotatePods reports whether the object is a sandbox whose pod template makes Pods, and has
// annotations that no controller would reset.
func (a *admission) canAnnotatePods(object *jsontree.Node) bool {
	if a.podTemplateAt == nil || kube.TakesPodsFromPool(object) || kube.FollowsSandboxTemplate(object) {
		return false
	}
	podTemplate := object.At(a.podTemplateAt...)
	isMap := func(value *jsontree.Node) bool { return value.IsNull() || value.Kind() == jsontree.Object }
	return podTemplate.At("spec", "containers").Len() > 0 && isMap(podTemplate.Get("metadata")) && isMap(podTemplate.At(annotationsPath...))
}

// annotateNewPodTemplate gives a new sandbox's pod template both annotations, where there is something to say.
func (a *admission) annotateNewPodTemplate(object *jsontree.Node) *jsontree.Node {
	if !a.canAnnotatePods(object) {
		return object
	}
	if params := paramsOf(a.object); params != "" {
		object = withText(object, a.object, a.inPodTemplate(sandboxParamsPath), params)
	}
	if stamp := a.stampFor(object); stamp != "" {
		object = withText(object, a.object, a.inPodTemplate(stampPath), stamp)
	}
	return object
}

func paramsOf(object *jsontree.Node) string {
	return strings.TrimSpace(object.At(paramsPath...).Text())
}

// stampFor returns those items of a sandbox's applied annotation that concern its Pods.
func (a *admission) stampFor(sandbox *jsontree.Node) string {
	own := slices.DeleteFunc(ownApplied(sandbox).items, func(item appliedItem) bool {
		entry := a.lookup(item.name)
		if entry == nil || !entry.Ready() {
			// What such a template held is not known any more, so the stamp stays as it was.
			return !newAppliedList(parseInherited(a.stampOf(a.request.OldObject).Text())).hasName(item.name)
		}
		return !a.mayChangePodTemplate(entry)
	})
	return joinItems(slices.Concat(inheritedOf(sandbox), own))
}

// mayChangePodTemplate is false for a template that plainly has only fields of the sandbox itself.
// It goes by the template and not by what a pass did, since a second pass does nothing.
func (a *admission) mayChangePodTemplate(entry *catalog.Entry) bool {
	return entry.Template.ForPods || slices.ContainsFunc(slices.Concat(entry.Merges, entry.Overrides), func(part catalog.Part) bool {
		t := part.Template
		return t.Text != nil || len(t.Overrides)+len(t.Overlays) > 0 || t.Partial().Root.At(a.podTemplateAt...) != nil
	})
}

// copiesParams reports whether the parameters on the pod template are, or were, a copy of this
// sandbox's. Otherwise they came with the pod template.
func (u *updating) copiesParams() bool {
	return u.admission.canAnnotatePods(u.write) && (paramsOf(u.stored) != "" || paramsOf(u.write) != "")
}

// withoutPodAnnotations takes out of one version what annotatePodTemplate decides on later.
func (u *updating) withoutPodAnnotations(object *jsontree.Node) *jsontree.Node {
	a := u.admission
	if !a.canAnnotatePods(u.write) {
		return object
	}
	if u.copiesParams() {
		object = withText(object, nil, a.inPodTemplate(sandboxParamsPath), "")
	}
	return withText(object, nil, a.inPodTemplate(stampPath), "")
}

// annotatePodTemplate gives the result of an update the two annotations. A pool may replace all its
// Pods when anything in its pod template changes, so neither is added to one that stays the same,
// unless the parameters have changed or the write itself brings the right text.
func (u *updating) annotatePodTemplate(result *jsontree.Node) *jsontree.Node {
	a := u.admission
	if !a.canAnnotatePods(u.write) {
		return result
	}
	isChanged := !u.hasStoredPodTemplate(result)
	if u.copiesParams() {
		path, params := a.inPodTemplate(sandboxParamsPath), paramsOf(u.write)
		stored := u.stored.At(path...).Text()
		if stored != "" || isChanged || params != paramsOf(u.stored) || params == u.write.At(path...).Text() {
			result = withText(result, u.write, path, params)
			isChanged = isChanged || params != stored
		}
	}

	stored, written, current := a.stampOf(u.stored).Text(), a.stampOf(u.write).Text(), a.stampFor(result)
	stamp := stored
	switch {
	case len(u.had.items)+len(ownApplied(result).items) == 0:
		// The sandbox has no template of its own, so the stamp came with its pod template.
		stamp = written
	case isChanged, written == current && current != "", stored != "" && kube.KeepsPodsOnMetadataEdits(a.kind):
		stamp = current
	}
	return withText(result, u.write, a.inPodTemplate(stampPath), stamp)
}

// hasStoredPodTemplate reports whether a result's pod template is the stored one, but for the two annotations.
func (u *updating) hasStoredPodTemplate(result *jsontree.Node) bool {
	a := u.admission
	shape := a.shape
	for _, key := range a.podTemplateAt {
		shape = shape.Field(key)
	}
	podTemplateOf := func(object *jsontree.Node) *jsontree.Node {
		// Taking the stamp out also takes the maps that it leaves empty. Both sides must lose those.
		return u.withoutPodAnnotations(withText(object, nil, a.inPodTemplate(stampPath), "-")).At(a.podTemplateAt...)
	}
	before, after := podTemplateOf(u.stored), podTemplateOf(result)
	return jsontree.Equal(before, after) || shape.Seeing(after).Same(before, after)
}
