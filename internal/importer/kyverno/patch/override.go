package patch

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

var errEntangled = errors.New("its changes depend on the fields that each other writes, and no order of overrides gives the same")

// overridesOf writes the edits of one patch. Kyverno works them all out from the object as it was before,
// and so does one manifest. Operations see each other's results, so they need the right order.
func (c *converter) overridesOf(b batch) ([]v1alpha1.Override, error) {
	if len(b.edits) == 0 {
		return nil, nil
	}
	if b.asText {
		return c.textOverridesOf(b)
	}
	entry := v1alpha1.Override{Where: allOf(b.guards...).cel}
	inManifest, operations := splitEdits(b.edits)
	operations, err := inSafeOrder(operations)
	if err != nil {
		if slices.ContainsFunc(b.edits, func(e edit) bool { return !fitsManifest(e) || !e.value.isLeaf() || e.addsItem() }) {
			return nil, err
		}
		inManifest, operations = b.edits, nil
	}
	manifest, err := c.manifestOf(inManifest, true)
	if err != nil {
		return nil, err
	}
	if manifest != nil {
		entry.Template = &runtime.RawExtension{Raw: manifest.Append(nil)}
	}

	entries := []v1alpha1.Override{entry}
	for _, e := range operations {
		operation, err := c.operationOf(e)
		if err != nil {
			return nil, err
		}
		// An entry may write each path only once.
		isTaken := func(other v1alpha1.Operation) bool { return other.Path == operation.Path && e.verb != put }
		if slices.ContainsFunc(entries[len(entries)-1].Patch, isTaken) {
			if slices.ContainsFunc(b.edits, func(e edit) bool { return e.writesAny(allOf(b.guards...).reads) }) {
				return nil, errEntangled
			}
			entries = append(entries, v1alpha1.Override{Where: entry.Where})
		}
		last := &entries[len(entries)-1]
		last.Patch = append(last.Patch, operation)
	}
	return entries, nil
}

// splitEdits picks the edits that can go into the manifest, which runs before the operations.
func splitEdits(edits []edit) (inManifest, operations []edit) {
	isOperation := make([]bool, len(edits))
	for changed := true; changed; {
		changed = false
		for i, e := range edits {
			must := !fitsManifest(e) || e.verb == fill || len(e.guards) > 0 && !needsGoGuard(e)
			for j, other := range edits {
				follows := j < i && other.collides(e) && (isOperation[j] || e.verb != put || other.verb != put)
				must = must || follows && !inDifferentItems(e, other) || isOperation[j] && other.reads(e)
			}
			if must && !isOperation[i] {
				isOperation[i], changed = true, true
			}
		}
	}
	for i, e := range edits {
		if isOperation[i] {
			operations = append(operations, e)
		} else {
			inManifest = append(inManifest, e)
		}
	}
	return inManifest, operations
}

// inDifferentItems reports whether two edits part at items of different names.
func inDifferentItems(a, b edit) bool {
	for i := range min(len(a.path), len(b.path)) {
		if first, second := a.path[i].name.text(), b.path[i].name.text(); first != "" && second != "" && first != second {
			return true
		}
	}
	return false
}

// inSafeOrder puts each edit after those that read what it writes, and keeps the order of those that collide.
func inSafeOrder(edits []edit) ([]edit, error) {
	var ordered []edit
	for waiting := slices.Clone(edits); len(waiting) > 0; {
		next := -1
		for i := 0; i < len(waiting) && next < 0; i++ {
			if !mustWait(waiting, i) {
				next = i
			}
		}
		if next < 0 {
			return nil, errEntangled
		}
		ordered, waiting = append(ordered, waiting[next]), slices.Delete(waiting, next, next+1)
	}
	return ordered, nil
}

func mustWait(waiting []edit, at int) bool {
	for i, other := range waiting {
		// The empty item that starts a list is there for the edits that follow it.
		if i != at && other.reads(waiting[at]) && !waiting[at].startsList() || i < at && other.collides(waiting[at]) {
			return true
		}
	}
	return false
}

func (e edit) startsList() bool {
	return e.verb == put && e.value.kind == jsontree.Object && len(e.value.members) == 0
}

func needsGoGuard(e edit) bool {
	return slices.ContainsFunc(e.guards, func(g guard) bool { return g.celErr != nil })
}

// checkItems fails unless the edit reads no other item than the one that an override calls item.
func (c *converter) checkItems(e edit) error {
	item := e.path[e.path.innermostItem()].cursor
	for _, g := range c.guardsWithAbsence(e) {
		if g.item != nil && g.item != item {
			return errTwoItems
		}
	}
	if e.readsElement() && (item == nil || !item.isElement) {
		return errTwoItems
	}
	return nil
}

func (c *converter) operationOf(e edit) (v1alpha1.Operation, error) {
	pointer, isConstant := e.path.pointer()
	if !isConstant {
		return v1alpha1.Operation{}, errNeedsText
	}
	operation := v1alpha1.Operation{Path: pointer}
	switch e.verb {
	case put:
		operation.Op, operation.Path = "add", pointer+"/-"
	case insert:
		operation.Op, operation.Path = "add", pointer+"/"+strconv.Itoa(e.index)
	case remove:
		operation.Op = "remove"
	}
	if e.verb == put && !e.appends && e.path.shape().List().Containers {
		c.differ("If the object already has the container in %s, it is replaced whole, where Kyverno merges the two.", e.path)
		if e.path.shape().List().NewFirst {
			operation.Path = pointer + "/0"
		}
	}
	var inCEL, inGo []guard
	for _, g := range c.guardsWithAbsence(e) {
		if g.celErr == nil {
			inCEL = append(inCEL, g)
		} else {
			inGo = append(inGo, g)
		}
	}
	operation.Where = allOf(inCEL...).cel
	if e.verb == remove {
		return operation, cmp.Or(c.checkItems(e), allOf(inGo...).celErr)
	}
	written, err := c.guardedValue(e, allOf(inGo...))
	if err != nil {
		return operation, err
	}
	operation.Value = written.Append(nil)
	return operation, nil
}
