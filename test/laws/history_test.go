package laws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// history is one object from its creation on, and the judge of law 7.
//
// Where the object breaks the law, a control object without a template gets the same manifests. Only
// what that one does as well is put down to Kubernetes.
type history struct {
	sender    sender
	name      string
	templates []string

	// sent holds the Pod of each manifest that was accepted, in order.
	sent   []tree
	stored tree
	// warnings are those of the last write that was accepted.
	warnings []string
	// repeated holds the leaves that the edit added to the manifest, and that a template had already
	// given the object. After a replace the API server records no owner for them, so they stay the template's.
	repeated []string
	// copies numbers the control objects.
	copies int

	log, outcomes []string
	// failure is how the object broke the law, and excuse how it did where Undercoat cannot help it.
	failure, excuse error
}

func (h *history) title() string {
	return fmt.Sprintf("%s %s, kubectl %s", h.sender.kind.name, h.name, h.sender.method)
}

// manifest spells out, in a Pod or Job that will be replaced, what only a create fills in. Kubernetes
// would otherwise refuse every replace of them.
func (h *history) manifest(name string, pod tree, templates ...string) tree {
	manifest := h.sender.kind.manifest(name, pod, templates...)
	if h.sender.method != replace {
		return manifest
	}
	switch spec := mapAt(manifest, "spec"); h.sender.kind.name {
	case "Job":
		spec["manualSelector"], spec["selector"] = true, tree{"matchLabels": tree{"app": "shop"}}
	case "Pod":
		spec["automountServiceAccountToken"] = false
		if spec["serviceAccountName"] == nil {
			spec["serviceAccountName"] = "builder"
		}
	}
	return manifest
}

// send writes the Pod's manifest. It changes nothing if that is refused.
func (h *history) send(ctx context.Context, pod tree) error {
	got, err := h.sender.write(ctx, h.stored, h.manifest(h.name, pod, h.templates...))
	if err == nil {
		h.stored, h.warnings, h.sent = got.object, got.warnings, append(h.sent, pod)
	}
	return err
}

// create makes a dry run of the Pod's manifest as a new object.
func (h *history) create(ctx context.Context, pod tree) (answer, error) {
	return h.sender.request(ctx, nil, h.manifest(h.name+"-new", pod, h.templates...), true)
}

func (h *history) countConflicts(ctx context.Context, pod tree) int {
	// A refusal has no warnings, and is judged when the manifest is sent.
	got, _ := h.create(ctx, pod)
	return len(leftOut(got.warnings))
}

// leftOut returns the warnings that tell of a conflict.
func leftOut(warnings []string) (conflicts []string) {
	for _, warning := range warnings {
		if strings.Contains(warning, "is left out") {
			conflicts = append(conflicts, strings.TrimPrefix(warning, "Warning: "))
		}
	}
	return conflicts
}

// control returns an object that names no template, and has been sent the same manifests.
func (h *history) control(ctx context.Context, sent []tree) (*history, error) {
	h.copies++
	control := &history{sender: h.sender, name: fmt.Sprint(h.name, "-control-", h.copies)}
	control.sender.runsKubectl = false
	for _, pod := range sent {
		// The object may have been let through an edit that a template had already made.
		if err := control.send(ctx, pod); err != nil && (control.stored == nil || !apierrors.IsInvalid(err)) {
			return nil, fmt.Errorf("the control object: %w", err)
		}
	}
	return control, nil
}

func (h *history) judgeCreate(ctx context.Context, pod tree) error {
	h.log = append(h.log, "pod: "+encode(pod))
	if err := h.send(ctx, pod); err != nil {
		return fmt.Errorf("law 2: %w", err)
	}
	return h.judgeSameAgain(ctx, "the same manifest again")
}

// sendSameAgain fails if the last manifest is refused, shows a diff or changes the object.
func (h *history) sendSameAgain(ctx context.Context) error {
	before, pod := h.stored, h.sent[len(h.sent)-1]
	diff, err := h.sender.diff(ctx, before, h.manifest(h.name, pod, h.templates...))
	if err == nil {
		err = h.send(ctx, pod)
	}
	switch {
	case err != nil:
		return fmt.Errorf("is refused: %w", err)
	case diff != "":
		return fmt.Errorf("has a diff: %s", diff)
	case versionOf(h.stored) != versionOf(before):
		after := clone(h.stored)
		mapAt(after, "metadata")["resourceVersion"] = versionOf(before)
		return fmt.Errorf("gets a new resourceVersion: %s", difference("", before, after))
	}
	return nil
}

func (h *history) judgeSameAgain(ctx context.Context, what string) error {
	sent := h.sent
	broken := h.sendSameAgain(ctx)
	if broken == nil {
		return nil
	}
	control, err := h.control(ctx, sent)
	if err != nil {
		return err
	}
	// The control must break the law in the same way: by a refusal, a diff or a new version.
	way, _, _ := strings.Cut(broken.Error(), ":")
	if alone := control.sendSameAgain(ctx); alone != nil && strings.HasPrefix(alone.Error(), way) {
		h.excuse = fmt.Errorf("%s %w", what, alone)
		return nil
	}
	return fmt.Errorf("%s %w", what, broken)
}

func (h *history) judgeEdit(ctx context.Context, pod tree) error {
	h.log = append(h.log, "edited pod: "+encode(pod))
	created, err := h.create(ctx, pod)
	if err != nil {
		return fmt.Errorf("law 2: %w", err)
	}
	sent, before := h.sent, h.stored
	h.noteRepeated(pod)
	refusal := h.send(ctx, pod)
	differing := differences(nil, content(h.stored), content(created.object))
	if refusal == nil && len(differing) == 0 {
		h.outcomes = append(h.outcomes, editAccepted)
		return h.judgeSameAgain(ctx, "the edited manifest again")
	}

	control, err := h.control(ctx, sent)
	if err != nil {
		return err
	}
	refusalAlone := control.send(ctx, pod)
	switch {
	case refusal != nil && refusalAlone != nil:
		h.outcomes = append(h.outcomes, editRefused)
		return nil
	case refusal != nil:
		return fmt.Errorf("an edit is refused because of a template: %w", refusal)
	case refusalAlone != nil && !hasSameValues(content(h.stored), content(created.object)):
		return fmt.Errorf("an edit of an immutable field is swallowed: stored against created: %s", differing[0])
	}
	createdAlone, err := control.create(ctx, pod)
	if err != nil {
		return err
	}
	differingAlone := differences(nil, content(control.stored), content(createdAlone.object))
	// The API server does not call the webhook for a write that changes nothing but owners.
	changesOnlyOwners := h.sender.method == serverSideApply && len(differences(nil, content(before), content(h.stored))) == 0
	for _, d := range differing {
		if slices.ContainsFunc(differingAlone, d.isInSameField) {
			h.excuse = fmt.Errorf("an edit differs from its create: %s", d)
		} else if (h.sender.method == replace || changesOnlyOwners) && h.isOrderOfRepeated(d) {
			h.excuse = fmt.Errorf("an item that the author repeats keeps the template's position: %s", d)
		} else if can, err := h.canChange(ctx, d); can || err != nil {
			return errors.Join(fmt.Errorf("an edit differs from its create: stored against created: %s", d), err)
		}
	}
	return h.judgeSameAgain(ctx, "the edited manifest again")
}

func (h *history) noteRepeated(edited tree) {
	written, stored := leaves("", h.manifest(h.name, h.sent[len(h.sent)-1])), leaves("", h.stored)
	h.repeated = slices.DeleteFunc(leaves("", h.manifest(h.name, edited)), func(leaf string) bool {
		return slices.Contains(written, leaf) || !slices.Contains(stored, leaf)
	})
}

// isOrderOfRepeated reports whether a list differs only in its order, and has a repeated item.
func (h *history) isOrderOfRepeated(d mismatch) bool {
	isInList := func(leaf string) bool { return strings.Contains(leaf, fmt.Sprint("/", d.path[len(d.path)-1])) }
	return missing("", d.got, d.want) == "" && missing("", d.want, d.got) == "" && slices.ContainsFunc(h.repeated, isInList)
}

// canChange asks the API server whether a copy of the stored object without templates can take a value.
func (h *history) canChange(ctx context.Context, d mismatch) (bool, error) {
	h.copies++
	copied, plain := content(h.stored), sender{server: h.sender.server, kind: h.sender.kind, method: replace}
	delete(mapAt(copied, "metadata", "annotations"), "undercoat.dev/template")
	mapAt(copied, "metadata")["name"] = fmt.Sprint(h.name, "-copy-", h.copies)
	if h.sender.kind.name == "Job" {
		mapAt(copied, "spec")["manualSelector"] = true
	}
	stored, err := plain.write(ctx, nil, copied)
	if err != nil {
		return false, fmt.Errorf("a copy is refused: %w", err)
	}
	_, err = plain.request(ctx, stored.object, d.appliedTo(stored.object), true)
	// A value may also be invalid without the others that came with it, which proves nothing.
	if apierrors.IsInvalid(err) {
		return !immutable.MatchString(err.Error()), nil
	}
	return true, err
}

// judgeAfterChange sends the last manifest again, after one of its templates was edited or deleted.
func (h *history) judgeAfterChange(ctx context.Context, template string, isDeleted bool) error {
	before, pod := h.stored, h.sent[len(h.sent)-1]
	if refusal := h.send(ctx, pod); refusal != nil {
		control, err := h.control(ctx, h.sent)
		if err != nil {
			return err
		}
		if alone := control.send(ctx, pod); alone != nil {
			h.excuse = fmt.Errorf("the same manifest again is refused: %w", alone)
			return nil
		}
		return fmt.Errorf("after a template's change the manifest is refused: %w", refusal)
	}
	var err error
	if isDeleted {
		h.outcomes = append(h.outcomes, templateDeleted)
		err = h.judgeAppliedOfDeleted(before, template)
	} else {
		err = h.judgeAppliedOfEdited(ctx, before, template)
	}
	if err != nil {
		return fmt.Errorf("applied is untrue: %w", err)
	}
	return h.judgeSameAgain(ctx, "after a template's change the manifest a second time")
}

// revisionIn returns what an object's applied annotation says of a template, or "".
func revisionIn(object tree, template string) string {
	for item := range strings.SplitSeq(fmt.Sprint(annotationsOf(object)["undercoat.dev/applied"]), ", ") {
		if revision, found := strings.CutPrefix(item, template+"@"); found {
			return revision
		}
	}
	return ""
}

func (h *history) judgeAppliedOfDeleted(before tree, template string) error {
	old, now := revisionIn(before, template), revisionIn(h.stored, template)
	gone := missing("", content(before), content(h.stored))
	switch {
	case now == old && gone != "":
		return fmt.Errorf("it names the deleted template, and the object lost %s", gone)
	case now != old && len(differences(nil, content(before), content(h.stored))) == 0:
		return fmt.Errorf("the object is as it was, and the revision became %q", now)
	case now != old && now != "" && now != "partial":
		return fmt.Errorf("it has the unknown revision %q", now)
	}
	return nil
}

func (h *history) judgeAppliedOfEdited(ctx context.Context, before tree, template string) error {
	created, err := h.create(ctx, h.sent[len(h.sent)-1])
	if err != nil {
		return fmt.Errorf("law 2: %w", err)
	}
	stored, fresh := content(h.stored), content(created.object)
	switch now := revisionIn(h.stored, template); now {
	case revisionIn(created.object, template):
		h.outcomes = append(h.outcomes, revisionTaken)
		// A default is not the revision's.
		podTemplate := mapAt(fresh, h.sender.kind.podPath...)
		podTemplate["spec"] = withoutDefaults(podTemplate)["spec"]
		gone := missing("", fresh, stored)
		if gone == "" {
			return nil
		}
		if h.sender.method == replace && slices.ContainsFunc(h.repeated, func(leaf string) bool { return strings.HasPrefix(gone, leaf) }) {
			h.excuse = fmt.Errorf("a value that replace repeats stays the template's: %s", gone)
			return nil
		}
		// What only the old revision gave stays, since nothing tells it from another webhook's value. If a
		// new value conflicts with that, the writer must be told.
		isNew := func(conflict string) bool { return !slices.Contains(leftOut(created.warnings), conflict) }
		if slices.ContainsFunc(leftOut(h.warnings), isNew) {
			h.excuse = fmt.Errorf("a value of the old revision keeps out %s", gone)
			return nil
		}
		return fmt.Errorf("it names the new revision, and the object lacks %s", gone)
	case revisionIn(before, template):
		h.outcomes = append(h.outcomes, revisionKept)
	default:
		return fmt.Errorf("it has the revision %q, which is neither the old nor the new one", now)
	}
	changes, behind := differences(nil, content(before), stored), differences(nil, stored, fresh)
	if len(changes) == 0 {
		return nil
	}
	// Without the last-applied annotation, a value that only the old revision overrode comes back just as
	// an edit would: the writer owns the field, and sends another value.
	isOtherChange := func(change mismatch) bool {
		isGain := missing("", change.got, change.want) == ""
		isAsCreated := change.want != nil && !slices.ContainsFunc(behind, func(d mismatch) bool { return slices.Equal(d.path, change.path) })
		return !isGain && !isAsCreated
	}
	if h.sender.method != clientSideApply && !slices.ContainsFunc(changes, isOtherChange) && !strings.Contains(encode(stored), `"`+editedEdition+`"`) {
		h.excuse = fmt.Errorf("a value that the old revision overrode passes for an edit: %s", changes[0])
		return nil
	}
	// An object that changed keeps its old revision only if a part of the new one cannot be had.
	for _, d := range behind {
		if can, err := h.canChange(ctx, d); !can || err != nil {
			return err
		}
	}
	return fmt.Errorf("it names the old revision, and the object changed: %s", changes[0])
}
