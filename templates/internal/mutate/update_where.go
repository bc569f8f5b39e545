package mutate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/update"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// A where that reads oldObject or request.operation can have another answer for the same manifest.
// This file keeps law 7 for those, by replaying the requests that the object has been through.

// replay makes a pass stand for an earlier request. The zero value is the request itself.
type replay struct {
	request earlierRequest
	// templates holds the IDs of those that the stored object has. No earlier request reached the others.
	templates sets.Set[uint64]
}

type earlierRequest uint8

const (
	// theCreate has no oldObject.
	theCreate earlierRequest = iota + 1
	// anyUpdate is one for which each such where held. What it changed is no longer known.
	anyUpdate
)

// standsFor reports whether a step's where is to be answered as in that earlier request.
func (r replay) standsFor(request earlierRequest, s step, where *condition.Where) bool {
	return r.request == request && where.ReadsOperation && r.templates.Has(s.template.ID)
}

// requestAsCreate returns the request as it would be if it created the object.
func (a *admission) requestAsCreate() *jsontree.Node {
	return a.admissionRequest().With("operation", jsontree.NewString("CREATE")).WithAt([]string{"options", "kind"}, jsontree.NewString("CreateOptions"))
}

// passOverWrite is passOver for the write, with what earlier requests gave it.
func (u *updating) passOverWrite(g given) (*pass, error) {
	if !g.readsOperation || len(u.had.items) == 0 {
		return u.passOver(u.write, g)
	}
	create := *u
	create.replay = replay{request: theCreate, templates: u.hadTemplateIDs()}
	created, createErr := create.passOver(u.write, create.findGiven())
	if createErr == nil && !u.isOutdated(created.entriesInForce()) && update.SameContent(created.result, u.stored, created.shape()) {
		return created, nil // The write is the manifest that the object was created from.
	}

	p, err := u.passOver(u.write, g)
	if err != nil || p.plan == nil {
		return p, err
	}
	// A replay that fails shows nothing of what the object was given.
	kept := p.result
	if createErr == nil {
		kept = update.KeepEarlier(u.stored, kept, created.result, p.shape())
	}
	edit := *u
	edit.replay = replay{request: anyUpdate, templates: create.replay.templates}
	if edited, err := edit.passOver(u.write, g); err == nil {
		kept = update.KeepUnowned(u.stored, kept, edited.result, p.shape())
	}
	if kept != p.result {
		p.result, err = p.overrideAgain(kept)
	}
	return p, err
}

// overrideAgain lets the overrides of this update win over the values that were kept from earlier ones.
func (p *pass) overrideAgain(object *jsontree.Node) (*jsontree.Node, error) {
	for range maxRounds {
		next, err := p.override(object)
		if err != nil {
			return nil, err
		}
		if jsontree.Equal(next.object, object) {
			return object, next.fault
		}
		object = next.object
	}
	return nil, p.plan.notConverged(p.result, object)
}

// hadTemplateIDs returns the IDs of the templates that the stored object has, as they are today.
func (u *updating) hadTemplateIDs() sets.Set[uint64] {
	entries := u.hadPolicies()
	for _, item := range u.had.items {
		entries = append(entries, u.admission.lookup(item.name))
	}
	return templateIDsOf(slices.DeleteFunc(entries, func(entry *catalog.Entry) bool { return entry == nil })...)
}
