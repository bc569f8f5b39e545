package mutate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// maxShardTrials bounds the work for a BatchSandbox whose shard patches all differ in their annotations.
const maxShardTrials = 16

// checkPods admits the Pods that the object's controller would make, if the write changes what they ask for.
func (h *hinter) checkPods(podTemplateAt []string) {
	a, choices := h.admission, h.admission.engine.choiceKeys()
	at := slices.Concat(podTemplateAt, annotationsPath)
	written, stored := h.object.At(at...), h.stored.At(at...)
	// Taking one annotation away changes what the other means.
	isChanged := len(presentKeys(written, choices)) > 0 &&
		slices.ContainsFunc(choices, func(key string) bool { return written.TextOf(key) != stored.TextOf(key) })
	if isChanged || a.podTemplateAt != nil && h.changesOwnParams() {
		h.tryPod(strings.Join(podTemplateAt, "."), h.object, podTemplateAt)
	}

	tried := sets.New[string]()
	for i, shard := range h.changedShards() {
		patched, asked := h.object, ""
		for _, key := range presentKeys(shard.At(annotationsPath...), choices) {
			value := shard.At(annotationsPath...).Get(key)
			patched, asked = patched.WithAt(append(slices.Clip(at), key), value), asked+key+value.String()
		}
		if asked != "" && !tried.Has(asked) && tried.Len() < maxShardTrials {
			tried.Insert(asked)
			h.tryPod(fmt.Sprintf("spec.shardPatches[%d]", i), patched, podTemplateAt)
		}
	}
}

// tryPod warns of what keeps the annotations of one pod template from working. The place is for the messages.
func (h *hinter) tryPod(place string, holder *jsontree.Node, podTemplateAt []string) {
	a := h.admission
	paramsAt := slices.Concat(podTemplateAt, paramsPath)
	hasShardParams := holder.At(paramsAt...).Text() != h.object.At(paramsAt...).Text()
	// Encoding and parsing makes every value the object's own, as it is once the object is stored.
	holder, err := jsontree.Parse(holder.Append(nil))
	if err != nil || holder.At(podTemplateAt...).Kind() != jsontree.Object {
		return
	}
	hasTemplates := h.hasTemplates()
	if a.kind == kube.AgentSandboxTemplate {
		holder = h.admittedSandboxOf(holder)
		hasTemplates = hasTemplates || holder.At(appliedPath...) != nil
	}
	pod := a.admissionOfPod(kube.PodMakerOf(holder), holder.At(podTemplateAt...), h.use, &Result{})
	faults, ignored := pod.faultsOfNames()
	var admitted *jsontree.Node
	if len(faults) == 0 {
		if admitted, err = pod.admit(); err != nil {
			faults = []error{err}
		}
	}
	// A pass that ran out of time says nothing about the Pods.
	if a.checkDeadline() != nil {
		return
	}
	for _, fault := range faults {
		a.result.warn("Pods made from %s will be refused: %v", place, fault)
	}
	// OpenSandbox's server writes its annotations both on a sandbox and on the pod template.
	ownNames, _ := a.namesIn(h.object)
	for _, name := range ignored {
		if !slices.Contains(ownNames, name) {
			a.result.warn("template %q is not for Pods and does nothing in %s: name it on an object of its own kind", name, place)
		}
	}
	if h.faults = append(h.faults, faults...); len(faults) > 0 {
		return
	}

	podHasTemplates := len(pod.skipped) > 0 || slices.ContainsFunc(pod.result.passes, func(p *pass) bool { return len(p.inForce()) > 0 })
	hasParams := pod.object.At(paramsPath...).Text() != "" || a.podTemplateAt != nil && h.object.At(paramsPath...).Text() != ""
	// A workload's own templates never read the parameters of its Pods, nor a sandbox's those of one shard.
	isOnlyForPods := a.podTemplateAt == nil || !hasTemplates || hasShardParams
	takesParams := func(p *pass) bool { return len(p.allParameterTables()) > 0 }
	switch {
	case hasParams && isOnlyForPods && !podHasTemplates:
		a.result.warn("the annotation %s does nothing, because Pods made from %s get no template: name one in %s",
			v1alpha1.ParamsAnnotation, place, v1alpha1.TemplateAnnotation)
	case hasParams && isOnlyForPods && len(pod.skipped) == 0 && !slices.ContainsFunc(pod.result.passes, takesParams):
		a.result.warn("the annotation %s does nothing, because the templates of Pods made from %s take no parameters: delete it",
			v1alpha1.ParamsAnnotation, place)
	}
	if a.kind == kube.AgentSandboxTemplate {
		h.checkControllerDefaults(admitted.Get("spec"))
	}
}

// admittedSandboxOf returns the Sandbox that stands between a SandboxTemplate and its Pod. A policy
// for Sandboxes may be the one that takes the parameters.
func (h *hinter) admittedSandboxOf(sandboxTemplate *jsontree.Node) *jsontree.Node {
	a := h.admission
	request := Request{Object: kube.SandboxMadeFrom(sandboxTemplate), Namespace: a.namespace, LookUpNamespace: a.request.LookUpNamespace}
	admitted, err := a.engine.newAdmission(a.ctx, request, authorship.Applied, &Result{}).admit()
	if err == nil {
		admitted, err = jsontree.Parse(admitted.Append(nil))
	}
	if err != nil {
		// Too little is known of the real Sandbox to say that it will be refused.
		return request.Object
	}
	return admitted
}

// faultsOfNames returns why each of the object's names would get it refused, where admission stops at
// the first. It also returns the names that a Pod passes over, because they are meant for its owner.
func (a *admission) faultsOfNames() (faults []error, ignored []string) {
	names, err := a.namesIn(a.object)
	if err != nil {
		return []error{err}, nil
	}
	for _, name := range names {
		entry := a.lookup(name)
		_, applies, err := a.place(name, entry)
		if applies {
			err = a.checkUsable(name, entry)
		} else if err != nil && a.toleratesBadName(entry, err) {
			ignored = append(ignored, name)
			continue
		}
		if err != nil {
			faults = append(faults, err)
		}
	}
	return faults, ignored
}

// checkControllerDefaults takes the pod spec that templates would give if the controller set nothing first.
func (h *hinter) checkControllerDefaults(podSpec *jsontree.Node) {
	for _, field := range kube.ControllerDefaults(h.object) {
		if value := podSpec.At(field.Path...); value.IsFromTemplate() && !jsontree.Equal(value, field.Value) {
			h.admission.result.warn("template %q: %s has no effect, because agent-sandbox's controller sets it before the Pod is admitted: "+
				"name the template on the SandboxTemplate itself, or use an override", value.Origin().Template, strings.Join(field.Path, "."))
		}
	}
}
