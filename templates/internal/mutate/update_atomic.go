package mutate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/update"
)

// A sandbox's containers and volumes are mostly atomic lists, which their author owns with all that
// templates have put in them. Until the author sends such a list again, a new revision or parameter set
// cannot replace a value there. This file finds those values, so that they do not stay in silence.

// atomicLists returns the paths of the lists in a sandbox's pod spec that are stored with one owner,
// unless the write is the author's manifest. The pass is that over the write.
func (u *updating) atomicLists(p *pass) []kube.Path {
	a := u.admission
	if a.podTemplateAt == nil || p == nil || p.plan == nil || u.write.At(appliedPath...) == nil {
		return nil
	}
	var path kube.Path
	owner, shape, stored, result := authorship.OwnershipOf(u.stored), p.shape(), u.stored, p.result
	for _, key := range a.inPodTemplate([]string{"spec"}) {
		path, shape, stored, result = path.With(key), shape.Seeing(stored).Field(key), stored.Get(key), result.Get(key)
		owner = owner.Field(key, shape, stored)
	}
	var lists []kube.Path
	for _, member := range stored.Members() {
		at := shape.Seeing(stored).Field(member.Key)
		if member.Value.Kind() != jsontree.Array || !owner.Field(member.Key, at, member.Value).IsWhole() {
			continue
		}
		// Server-side apply and Helm's patches send the author's list, and keep the applied annotation.
		list := path.With(member.Key)
		if update.GivesAgain(member.Value, result.Get(member.Key), at) || update.IsServerSideApply(u.stored, u.write, list, p.shape()) {
			return nil
		}
		lists = append(lists, list)
	}
	return lists
}

// offeredInPodSpec returns what the pass's templates would give the sandbox if its pod spec had only the
// names of its containers. It is nil if they fail on that.
func (p *pass) offeredInPodSpec() *jsontree.Node {
	at := p.admission.inPodTemplate([]string{"spec"})
	bare := jsontree.NewObject()
	for _, list := range []string{"initContainers", "containers"} {
		bare = bare.With(list, p.object.At(at...).Get(list).MapItems(func(_ int, container *jsontree.Node) *jsontree.Node {
			return jsontree.NewObject().With("name", container.Get("name"))
		}))
	}
	trial := p.admission.newPass(p.object.WithAt(at, bare).AsArrived(), nil)
	trial.matched, trial.tables = p.matched, p.tables
	offered, err := trial.offered(p.result, nil)
	if err != nil {
		return nil
	}
	return offered
}

// unmetIn returns the values of the pass's templates in whose place these lists of the result have another.
func (p *pass) unmetIn(lists []kube.Path) []update.Unmet {
	if len(lists) == 0 {
		return nil
	}
	var unmet []update.Unmet
	offered := p.offeredInPodSpec()
	for _, list := range lists {
		shape := p.shape()
		for i, step := range list {
			shape = shape.Seeing(authorship.Follow(p.result, list[:i])).Field(step.Key)
		}
		unmet = append(unmet, update.FindUnmet(list, authorship.Follow(offered, list), authorship.Follow(p.result, list), shape)...)
	}
	return unmet
}

// unmetTemplates returns the IDs of the templates in whose place an atomic list may hold an older value.
// It may as well be the author's own: nothing tells the two apart.
func (u *updating) unmetTemplates(p *pass) sets.Set[uint64] {
	ids := sets.Set[uint64]{}
	for _, unmet := range p.unmetIn(u.atomicLists(p)) {
		ids.Insert(unmet.Origin.TemplateID)
	}
	return ids
}

// warningsOfUnmetParams names the values that the write's parameters would change, and cannot.
// The earlier parameters are still known, so a value that the stored object had of its own is left out.
func (u *updating) warningsOfUnmetParams(fromStored, fromWrite *pass) []string {
	isChanged := func(path []string) bool { return u.stored.At(path...).Text() != u.write.At(path...).Text() }
	if fromStored.plan == nil || !slices.ContainsFunc(u.admission.parameterPaths(), isChanged) {
		return nil
	}
	lists, seen := u.atomicLists(fromWrite), sets.Set[string]{}
	for _, unmet := range fromStored.unmetIn(lists) {
		seen.Insert(unmet.Path.String())
	}
	var warnings []string
	for _, unmet := range fromWrite.unmetIn(lists) {
		if !seen.Has(unmet.Path.String()) {
			warnings = append(warnings, fmt.Sprintf("template %q: %s keeps its value in spite of the new parameters, because its list has one owner: "+
				"send the whole manifest, or create the object again", unmet.Origin.Template, unmet.Path))
		}
	}
	return warnings
}
