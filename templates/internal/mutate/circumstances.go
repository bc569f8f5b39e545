package mutate

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// Owner is the workload that controls a Pod. It has the fields of the public type.
type Owner struct {
	Namespace, Group, Kind, Name, UID, Revision string
}

// ownerOf returns the controller of a Pod in a namespace, if that is a built-in workload.
func ownerOf(pod *jsontree.Node, namespace string) (Owner, bool) {
	for _, reference := range pod.At("metadata", "ownerReferences").Items() {
		kind := kube.KindOf(reference).GroupKind()
		if _, isWorkload := kube.WorkloadOf(kind); isWorkload && reference.Get("controller").IsTrue() {
			return Owner{
				Namespace: namespace, Group: kind.Group, Kind: kind.Kind, Name: reference.TextOf("name"), UID: reference.TextOf("uid"),
				Revision: pod.At("metadata", "labels", appsv1.ControllerRevisionHashLabelKey).Text(),
			}, namespace != ""
		}
	}
	return Owner{}, false
}

func (a *admission) authorOf(object *jsontree.Node) *authorship.Author {
	return authorship.New(object, a.arrival).In(a)
}

// WrittenPodTemplate implements [authorship.Circumstances]. A read that fails shows nothing.
func (a *admission) WrittenPodTemplate() *jsontree.Node {
	if a.hasReadOwner || a.kind != kube.Pod || a.request.LookUpOwner == nil {
		return a.writtenPodTemplate
	}
	a.hasReadOwner = true
	if owner, isOwned := ownerOf(a.object, a.namespace); isOwned {
		if written, err := a.request.LookUpOwner(a.ctx, owner); err == nil && len(written) > 0 {
			a.writtenPodTemplate, _ = jsontree.Parse(written)
		}
	}
	return a.writtenPodTemplate
}

// RuntimeClassSelector implements [authorship.Circumstances]. A read that fails shows nothing.
func (a *admission) RuntimeClassSelector(name string) map[string]string {
	if a.request.LookUpRuntimeClass == nil {
		return nil
	}
	selector, err := a.request.LookUpRuntimeClass(a.ctx, name)
	if err != nil {
		return nil
	}
	return selector
}

// DefaultTolerationSeconds implements [authorship.Circumstances].
func (a *admission) DefaultTolerationSeconds() int {
	return a.catalog.Settings().DefaultTolerationSeconds
}

// Call implements [authorship.Circumstances]. The first call leaves the applied annotation, and
// managedFields shows that nobody sent it. A stored object looks the same, but has no request around it.
func (a *admission) Call() authorship.Call {
	isBeingCreated := a.arrival == authorship.Admitted && a.request.AdmissionRequest != nil && a.request.OldObject == nil
	switch {
	case !isBeingCreated || a.object.At(appliedPath...) == nil || len(a.appliedEarlier()) == 0:
		return authorship.FirstCall
	case authorship.AddedInAdmission(a.object, appliedPath...):
		return authorship.LastCall
	}
	return authorship.EitherCall
}

// deferPullSecrets leaves the templates' pull secrets to the API server's last call, where they would
// keep out those of the account that a template has given. A policy may not match its own result, so
// this first makes sure that the last call would add them.
func (p *pass) deferPullSecrets(result *jsontree.Node) *jsontree.Node {
	a := p.admission
	if !a.request.IsReinvoked || a.kind != kube.Pod || a.arrival != authorship.Admitted {
		return result
	}
	deferred := a.authorOf(p.object).WithoutPullSecrets(result)
	if deferred == nil {
		return result
	}
	resubmitted, err := jsontree.Parse(deferred.Append(nil))
	if err != nil {
		return result
	}
	last := a.newPass(resubmitted, nil)
	last.isSecondPass = true
	again, err := last.run()
	stoppedMatching := !sets.New(last.matched...).HasAll(p.matched...)
	if err != nil || stoppedMatching || !jsontree.Equal(again.At("spec", "imagePullSecrets"), result.At("spec", "imagePullSecrets")) {
		p.warnOfAccountsPullSecrets(result)
		return result
	}
	return deferred
}

func (p *pass) warnOfAccountsPullSecrets(result *jsontree.Node) {
	if origin := result.At("spec", "serviceAccountName").Origin(); origin != nil {
		p.admission.result.warn("template %q: the Pod gets no pull secrets from its new service account, because the templates "+
			"do not match their own result: list them in spec.imagePullSecrets", origin.Template)
	}
}
