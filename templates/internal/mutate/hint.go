package mutate

import (
	"context"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// A hint is a warning about an annotation that will not work. This file finds the annotations that
// stand in the wrong place, and hint_pods.go those for which Pods will be refused. Both speak only of
// what a write sets or changes, so that a sync is not told again what its author has heard.

// Hints returns the hints for an object that has been admitted, and the errors that some of them tell of.
func (e *Engine) Hints(ctx context.Context, request Request) (warnings []string, faults []error) {
	a := e.newAdmission(ctx, request, authorship.Admitted, &Result{})
	h := a.newHinter(a.object, nil)
	// Admission says this itself where it runs, as it does for every sandbox and in a preview.
	if a.podTemplateAt == nil && len(h.changedKeys(annotationsPath, e.nameKeys())) > 0 {
		if _, err := a.namedTemplates(); err != nil {
			h.faults = append(h.faults, err)
			a.result.warn("%v", err)
		}
	}
	h.run()
	return a.result.Warnings, h.faults
}

// hinter is one write on its way through the hints.
type hinter struct {
	admission *admission
	// object is the write as it was admitted, and stored is nil if it creates the object.
	object, stored *jsontree.Node
	// use names further templates for the object's Pods.
	use    []string
	faults []error
}

func (a *admission) newHinter(admitted *jsontree.Node, use []string) *hinter {
	return &hinter{admission: a, object: admitted, stored: a.request.OldObject, use: use}
}

func (h *hinter) run() {
	a := h.admission
	if _, hasController := kube.ControllerOf(h.object); hasController {
		return
	}
	h.checkDeadEnds()
	if workload, isWorkload := kube.WorkloadOf(a.kind); isWorkload {
		if h.changesOwnParams() && !h.hasTemplates() {
			a.result.warn("the annotation %s does nothing on a %s's own metadata: move it to %s.metadata.annotations",
				v1alpha1.ParamsAnnotation, a.kind.Kind, strings.Join(workload.Path, "."))
		}
		h.checkPods(workload.Path)
	}
	if a.podTemplateAt == nil {
		return
	}
	h.checkLabels()
	if kube.TakesPodsFromPool(h.object) {
		h.checkPooled()
	} else {
		h.checkPods(a.podTemplateAt)
	}
}

func (h *hinter) checkDeadEnds() {
	a := h.admission
	for _, place := range kube.DeadEnds {
		if place.Kind != a.kind || place.CopiedTo.Kind != "" && a.catalog.Targets(place.CopiedTo) {
			continue
		}
		keys := []string{v1alpha1.ParamsAnnotation, v1alpha1.KeepAnnotation}
		if !place.IsOwnMetadata() {
			// An object's own names get their hints as they are looked up, since some may be for its kind.
			keys = append(a.engine.nameKeys(), keys...)
		} else if h.hasTemplates() {
			continue
		}
		for _, key := range h.changedKeys(slices.Concat(place.Path, []string{"annotations"}), keys) {
			a.warnOfDeadEnd("the annotation "+key, place)
		}
	}
}

// hintAtDeadEnd reports whether the object's own metadata is a dead end, and tells its author if so.
func (a *admission) hintAtDeadEnd(subject string) bool {
	place, isDeadEnd := kube.OwnDeadEnd(a.kind)
	if _, hasController := kube.ControllerOf(a.object); isDeadEnd && !hasController {
		a.warnOfDeadEnd(subject, place)
	}
	return isDeadEnd
}

func (a *admission) warnOfDeadEnd(subject string, place kube.DeadEnd) {
	a.result.warn("%s in a %s's %s %s: %s", subject, a.kind.Kind, strings.Join(place.Path, "."), place.Reason, place.Fix)
}

// checkLabels finds a name that was sent as a label, which is what OpenSandbox makes of a caller's metadata.
func (h *hinter) checkLabels() {
	a := h.admission
	for _, key := range h.changedKeys([]string{"metadata", "labels"}, a.engine.nameKeys()) {
		if h.object.At(annotationsPath...).Get(key) == nil {
			a.result.warn("the label %s names no template: make it an annotation", key)
		}
	}
}

// checkPooled covers a sandbox that takes its Pods from a pool, where no annotation can reach them.
func (h *hinter) checkPooled() {
	a := h.admission
	hasJoined := h.stored != nil && !kube.TakesPodsFromPool(h.stored)
	if hasJoined {
		// Annotations that have worked so far stop working, so all of them count as new.
		h.stored = nil
	}
	warn := func(place string, keys []string) {
		for _, key := range keys {
			a.result.warn("the annotation %s in %s reaches no Pod: this %s takes its Pods from a pool (spec.poolRef is set); put it on the Pool instead",
				key, place, a.kind.Kind)
		}
	}
	choices := a.engine.choiceKeys()
	if hasJoined && h.object.At(a.podTemplateAt...) != nil {
		warn("metadata", h.changedKeys(annotationsPath, choices))
	} else if h.changesOwnParams() && !h.hasTemplates() {
		warn("metadata", []string{v1alpha1.ParamsAnnotation})
	}
	warn(strings.Join(a.podTemplateAt, ".")+".metadata", h.changedKeys(slices.Concat(a.podTemplateAt, annotationsPath), choices))
	for _, shard := range h.changedShards() {
		warn("spec.shardPatches", presentKeys(shard.At(annotationsPath...), choices))
	}
}

// changedKeys returns the keys to which the write gives a new value in the map at the path.
func (h *hinter) changedKeys(path, keys []string) []string {
	written, stored := h.object.At(path...), h.stored.At(path...)
	return slices.DeleteFunc(presentKeys(written, keys), func(key string) bool { return written.TextOf(key) == stored.TextOf(key) })
}

func (h *hinter) changesOwnParams() bool {
	return len(h.changedKeys(annotationsPath, []string{v1alpha1.ParamsAnnotation})) > 0
}

// changedShards returns all of a BatchSandbox's shard patches if the write changes any.
func (h *hinter) changedShards() []*jsontree.Node {
	shards := kube.ShardPatches(h.object)
	if slices.EqualFunc(shards, kube.ShardPatches(h.stored), jsontree.Equal) {
		return nil
	}
	return shards
}

// hasTemplates reports whether the object itself has a template, for which its own annotations may be meant.
func (h *hinter) hasTemplates() bool { return h.object.At(appliedPath...) != nil }

func presentKeys(annotations *jsontree.Node, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return annotations.TextOf(key) == "" })
}

// nameKeys are the annotations that name templates.
func (e *Engine) nameKeys() []string {
	keys := make([]string, len(e.Annotations))
	for i, annotation := range e.Annotations {
		keys[i] = annotation.Key
	}
	return keys
}

// choiceKeys are the annotations that name templates or pick their parameters.
func (e *Engine) choiceKeys() []string { return append(e.nameKeys(), v1alpha1.ParamsAnnotation) }
