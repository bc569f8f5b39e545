package mutate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/internal/update"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// updating is one write to a stored object on its way through the engine.
type updating struct {
	// admission is that of the write. It makes no pass itself, and lends its facts to those that do.
	admission     *admission
	stored, write *jsontree.Node
	// had is what the stored object's applied annotation says.
	had appliedList
	// claimed holds the items that the write adds to that annotation, while they are being checked.
	claimed appliedList
	// isRenamed says that the write changes the annotations that name templates or pick parameters.
	isRenamed bool
	// takesAll brings in every template that a new object would get, whatever its onUpdate says.
	takesAll bool
	// withoutTenants leaves the BaseTemplates out, after the templates have failed with them.
	withoutTenants bool
	// replay is set on a copy whose passes stand for an earlier request.
	replay replay
}

// updated is what a write becomes.
type updated struct {
	object *jsontree.Node
	// pass gave the templates afresh. It is nil if the write passes as it is.
	pass *pass
	// kept lists the immutable fields that were given their stored values back.
	kept []update.Kept
	// isCurrent says that the write went through the templates at their current revisions.
	isCurrent bool
	warnings  []string
}

func (a *admission) newUpdating() *updating {
	u := &updating{admission: a, stored: a.request.OldObject, write: a.object, had: ownApplied(a.request.OldObject)}
	paths := a.parameterPaths()
	for _, annotation := range a.engine.Annotations {
		paths = append(paths, []string{"metadata", "annotations", annotation.Key})
	}
	isChanged := func(path []string) bool { return u.stored.At(path...).Text() != u.write.At(path...).Text() }
	u.isRenamed = slices.ContainsFunc(paths, isChanged) || slices.ContainsFunc(a.request.Use, u.isNewlyUsed)
	return u
}

// admit is [admission.admit] for an update.
func (u *updating) admit() (*jsontree.Node, error) {
	a := u.admission
	if a.isMirrorPod() || !u.stored.At("metadata", "deletionTimestamp").IsNull() {
		return u.write, nil
	}
	// What the object has inherited, and what it passes on to its Pods, has no part in the update. It
	// is taken out of both versions, and put back into the result.
	inherited, bare := inheritedOf(u.stored), *u
	bare.stored = withoutInherited(u.withoutPodAnnotations(u.stored), inherited).AsArrived()
	bare.write = withoutInherited(u.withoutPodAnnotations(u.write), inherited).AsArrived()
	object, err := bare.admitBare()
	if err != nil {
		return nil, err
	}
	if len(inherited) > 0 {
		object = a.withApplied(object, inherited, parseApplied(object).items)
	}
	object = u.annotatePodTemplate(object)
	if bare.write != u.write {
		object = update.AsEditOf(u.write, object, a.shape)
	}
	return update.KeepManagers(u.stored, u.write, object, a.shape), nil
}

// admitBare admits a write whose applied annotation holds only the object's own templates.
func (u *updating) admitBare() (*jsontree.Node, error) {
	// Items that the write adds to the applied annotation come from our own first call, from drift
	// --fix, or from a forger. They stand if they are true: if those templates would change nothing.
	if u.claimed = u.addedItems(); len(u.claimed.items) > 0 && !u.takesAll {
		if claim, err := u.run(); err == nil && claim.object == u.write {
			return u.write, nil
		}
	}
	u.claimed = appliedList{}
	result, err := u.run()
	if err != nil {
		return nil, err
	}
	u.report(result)
	return result.object, nil
}

// run takes a write through the templates, and keeps law 7: the same manifest again changes nothing
// and is never refused because of a template, and an edited one gives what creating it would. There
// are no merge rules here. The write is made to look like a new object, and takes an ordinary pass.
func (u *updating) run() (updated, error) {
	// Find out where the templates put values, from both versions as their authors wrote them.
	given := u.findGiven()

	// Take those values out of each version where nobody owns them, and give them afresh.
	fromWrite, err := u.passOverWrite(given)
	fromStored, storedErr := u.passOver(u.stored, given)
	if err != nil || storedErr != nil {
		// A pass that ran out of time says nothing about the templates, and a tenant can make its request late.
		if late := u.admission.checkDeadline(); late != nil {
			return updated{}, late
		}
	}
	if err != nil && (storedErr == nil || u.isRenamed || u.takesAll) {
		return updated{}, err
	}
	if err != nil {
		// The templates fail on the stored object too, so the write is not what is wrong.
		return u.runAfterFailure(err)
	}
	if storedErr != nil {
		fromStored = &pass{result: u.stored}
	}

	// Keep only the changes that the write itself causes, unless it goes through the templates again.
	shape, inForce := fromWrite.shape(), fromWrite.entriesInForce()
	versions := update.Versions{Stored: u.stored, Write: u.write, FromStored: fromStored.result, FromWrite: fromWrite.result}
	reconciler := update.Reconciler{Outdated: u.isOutdated(inForce), TakePending: u.asksForCurrent(inForce) || u.dropsMissingTemplate()}
	object := update.LeaveToControllers(u.stored, u.write, reconciler.Reconcile(versions, shape), shape)
	if reconciler.Outdated && !reconciler.TakePending {
		// The old revisions are gone, so their values can be put back only by bringing in the new ones.
		if !update.SameContent(object, u.write, shape) || update.Loses(u.stored, u.write, shape) {
			reconciler.TakePending = true
			object = update.LeaveToControllers(u.stored, u.write, reconciler.Reconcile(versions, shape), shape)
		}
	}
	if u.isRenamed {
		if err := fromWrite.checkParams(); err != nil {
			return updated{}, err
		}
	}

	// Put back what cannot change, and say in the applied annotation what the object now has.
	warnings := u.warningsOfUnmetParams(fromStored, fromWrite)
	return u.finish(updated{object: object, pass: fromWrite, isCurrent: reconciler.TakePending, warnings: warnings}), nil
}

// runAfterFailure lets a write pass on which the templates fail. It first tries the cluster's alone, or
// a tenant could switch their overrides off with a BaseTemplate that fails or is over its budget.
func (u *updating) runAfterFailure(cause error) (updated, error) {
	if !u.mayIncludeTenants() {
		return u.finish(updated{object: u.write, warnings: []string{"the update passes without its templates: " + cause.Error()}}), nil
	}
	retry := *u
	retry.withoutTenants = true
	result, err := retry.run()
	if result.pass != nil {
		result.warnings = append(result.warnings, "the update passes without its BaseTemplates: "+cause.Error())
	}
	return result, err
}

func (u *updating) finish(result updated) updated {
	shape := u.admission.shape
	if result.pass != nil {
		shape = result.pass.shape()
	}
	if slices.ContainsFunc(u.had.items, u.isSentForUpdates) || result.object != u.write {
		result.object, result.kept = update.KeepImmutable(u.stored, u.write, result.object, shape, u.mayHoldOlderValues(result.pass), partialsOf(result.pass)...)
	}
	if len(result.kept) > 0 && result.pass != nil && result.pass.plan != nil {
		var conflicts []conflict.Conflict
		result.object, conflicts = update.KeepDependents(u.stored, result.object, shape, result.pass.conflictOptions())
		for _, heldBack := range conflicts {
			result.warnings = append(result.warnings, heldBack.String())
		}
	}
	if u.takesAll && u.admission.kind == kube.Pod {
		result = u.withoutRestarts(result)
	}
	result.object = u.withRecords(result, shape)
	result.object = update.AsEditOf(u.write, result.object, shape)
	return result
}

// partialsOf returns what a pass has merged underneath the object. The pass may be nil.
func partialsOf(p *pass) []*jsontree.Node {
	if p == nil {
		return nil
	}
	roots := make([]*jsontree.Node, len(p.partials))
	for i := range p.partials {
		roots[i] = p.partials[i].Placed()
	}
	return roots
}

// given is what the templates make of an object as its author wrote it.
type given struct {
	// results holds one result for the stored object and one for the write, where the templates do not fail.
	results []*jsontree.Node
	// inForce holds the entries that take part in the update, and that the write names or matches.
	inForce []*catalog.Entry
	// readsOperation says that a where has run which can tell a create from an update.
	readsOperation bool
}

// findGiven also runs the templates with onUpdate Ignore that the object has. Their values then do
// not count as given, and no lower template takes their place.
func (u *updating) findGiven() given {
	var g given
	counts := func(entry *catalog.Entry, isNamed bool) bool { return u.takesPart(entry, isNamed) || u.has(entry) }
	for _, object := range []*jsontree.Node{u.stored, u.write} {
		written := object
		if owned := authorship.AsWritten(object, u.admission.shape); owned != nil {
			written = owned.AsArrived()
		}
		// As in a file, the defaults that nobody owns are missing from it.
		a := u.admissionOf(written, authorship.Applied, counts)
		if object == u.stored {
			a.preselected = u.hadPolicies()
		}
		p, err := a.settle()
		g.readsOperation = g.readsOperation || a.inputs.where != nil && a.inputs.where.readsOperation
		if err != nil {
			continue
		}
		g.results = append(g.results, p.result)
		if object == u.write {
			g.inForce = slices.DeleteFunc(p.entriesInForce(), func(entry *catalog.Entry) bool { return !u.takesPart(entry, a.isNamed(entry)) })
		}
	}
	return g
}

// passOver makes an ordinary pass over one version of the object, without the values that it was given.
func (u *updating) passOver(object *jsontree.Node, g given) (*pass, error) {
	// What a template gave is not taken back when the template stops.
	writers, inForce := templateIDsOf(g.inForce...), sets.New(g.inForce...)
	stripped := update.Strip(object, u.admission.shape, g.results, func(origin *jsontree.Origin) bool { return writers.Has(origin.TemplateID) })
	a := u.admissionOf(stripped, u.admission.arrival, u.takesPart)
	// A policy may not match its own result, so one that matches what the author wrote stays.
	a.preselected = slices.DeleteFunc(u.hadPolicies(), func(policy *catalog.Entry) bool { return !inForce.Has(policy) })
	a.recordsOverrides = object == u.write
	p, err := a.settle()
	if err == nil {
		p.result = a.withoutStrayPodTemplate(p.result)
	}
	return p, err
}

// templateIDsOf returns what the origin of a value can say if one of the entries wrote it.
func templateIDsOf(entries ...*catalog.Entry) sets.Set[uint64] {
	ids := sets.Set[uint64]{}
	for _, entry := range entries {
		for _, part := range slices.Concat(entry.Merges, entry.Overrides) {
			ids.Insert(part.Template.ID)
		}
	}
	return ids
}

// admissionOf returns an admission of one version of the object, which counts only some templates
// and keeps its warnings to itself.
func (u *updating) admissionOf(object *jsontree.Node, arrival authorship.Arrival, counts func(*catalog.Entry, bool) bool) *admission {
	request := u.admission.request
	request.Object = object
	a := u.admission.engine.newAdmission(u.admission.ctx, request, arrival, &Result{})
	a.counts, a.namedBefore, a.replay = counts, u.namedBefore(), u.replay
	if u.withoutTenants {
		a.counts = func(entry *catalog.Entry, isNamed bool) bool { return !u.leavesOut(entry) && counts(entry, isNamed) }
	}
	return a
}

// withoutRestarts gives a Pod its stored images back, since a new image restarts the container.
func (u *updating) withoutRestarts(result updated) updated {
	for _, list := range []string{"initContainers", "containers"} {
		path := []string{"spec", list}
		stored := u.stored.At(path...).Items()
		result.object = result.object.WithAt(path, result.object.At(path...).MapItems(func(i int, container *jsontree.Node) *jsontree.Node {
			image := container.Get("image")
			if i >= len(stored) || jsontree.Equal(image, stored[i].Get("image")) {
				return container
			}
			at := kube.Path{{Key: "spec"}, {Key: list}, {Item: container, Index: i}, {Key: "image"}}
			result.kept = append(result.kept, update.Kept{Path: at.String(), Origin: image.Origin()})
			return container.With("image", stored[i].Get("image"))
		}))
	}
	return result
}
