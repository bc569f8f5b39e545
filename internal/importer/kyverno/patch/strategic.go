package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

const directive = "$patch"

// effects is what a part of a strategic merge patch does.
type effects struct {
	edits []edit
	// conditions decide on the list item that the part is in, or on the whole patch if it is in none.
	conditions []guard
	// globals decide on the whole patch.
	globals []guard
}

func (e *effects) add(other effects) {
	e.edits = append(e.edits, other.edits...)
	e.conditions = append(e.conditions, other.conditions...)
	e.globals = append(e.globals, other.globals...)
}

func oneEdit(verb verb, at path, v *value) effects {
	return effects{edits: []edit{{verb: verb, path: at, value: v}}}
}

func guarded(edits []edit, guards ...guard) []edit {
	if slices.ContainsFunc(guards, guard.neverHolds) {
		return nil
	}
	guards = slices.DeleteFunc(slices.Clone(guards), guard.alwaysHolds)
	for i := range edits {
		edits[i].guards = slices.Concat(guards, edits[i].guards)
	}
	return edits
}

// strategicMerge converts a patchStrategicMerge.
func (c *converter) strategicMerge(written *jsontree.Node, scope expr.Scope, where []string) ([]edit, error) {
	if written.Kind() != jsontree.Object && !expr.HasVariables(written.Text()) {
		return nil, &MalformedError{where, "patchStrategicMerge must be a partial object"}
	}
	resolved, err := expr.ResolveReferences(written)
	if err != nil {
		return nil, err
	}
	patch, err := reader{substitute: scope.Substitute, hasAnchors: true}.read(resolved, []string{})
	if err != nil {
		return nil, err
	}
	if patch.kind != jsontree.Object {
		return nil, errors.New("its whole patch comes from a variable")
	}
	// Patches are often pasted from a manifest, and the kind that they repeat is the one that is matched.
	patch.members = slices.DeleteFunc(patch.members, func(m member) bool {
		return m.anchor == noAnchor && (m.key == "kind" && m.value.text() == c.Target.Kind || m.key == "apiVersion")
	})
	all, err := c.mergeMap(c.root, patch)
	return guarded(all.edits, slices.Concat(all.globals, all.conditions)...), err
}

func (c *converter) merge(at path, patch *value) (effects, error) {
	switch {
	case patch.kind == jsontree.Object:
		return c.mergeMap(at, patch)
	case patch.kind == jsontree.Array:
		return c.mergeList(at, patch)
	case patch.kind == jsontree.Null:
		return oneEdit(remove, at, nil), nil
	case patch.computed == nil:
		return oneEdit(set, at, patch), nil
	}
	// A value that falls back on the field itself is null only where there is nothing to remove.
	readsItself := slices.ContainsFunc(edit{path: at, value: patch}.valueReads(), func(keys []string) bool { return slices.Equal(keys, at.keys()) })
	if _, isField := patch.computed.Field(); !isField && !readsItself && mayBeNull(patch.computed) {
		c.differ("Where the value for %s comes out null, the field stays as it is. Kyverno removes it.", at)
	}
	_, isMergedList := mergeKeyOf(at)
	if isMergedList || structureKind(patch.computed, at.shape()) == jsontree.Object {
		return oneEdit(mergeInto, at, patch), nil
	}
	return effects{edits: c.replacement(at, patch)}, nil
}

func mayBeNull(v *expr.Value) bool {
	holds, isConstant := v.Defined().And(v.Present().Not()).Constant()
	return holds || !isConstant
}

func (c *converter) mergeMap(at path, patch *value) (effects, error) {
	switch how := patch.get(directive); {
	case how.text() == "delete":
		conditions, err := c.mergeMap(at, patch.without(directive))
		conditions.edits = oneEdit(remove, at, nil).edits
		return conditions, err
	case how.text() == "replace":
		return c.whole(set, at, patch.without(directive))
	case how != nil && how.text() != "merge":
		return effects{}, fmt.Errorf("%s at %s is none of delete, replace and merge", directive, at)
	}
	var all effects
	for _, m := range patch.without(directive).members {
		one, err := c.mergeMember(at.member(m), m)
		if err != nil {
			return effects{}, err
		}
		all.add(one)
	}
	return all, nil
}

func (c *converter) mergeMember(at path, m member) (effects, error) {
	switch {
	case strings.HasPrefix(m.key, "$"):
		return effects{}, fmt.Errorf("it has the directive %s, which Kyverno does not know and writes as a field", m.key)
	case m.anchor == noAnchor:
		return c.merge(at, m.value)
	case m.anchor == addIfAbsent && m.value.kind == jsontree.Null:
		return effects{}, nil
	case m.anchor == addIfAbsent:
		return c.whole(fill, at, m.value)
	case !m.anchor.isCondition() && len(m.value.items) == 1 && m.value.hasAnchor(conditional) && !m.value.hasAnchor(global):
		c.differ("As in Kyverno, %s%s) changes nothing, because that anchor is only for validation.", m.anchor, m.key)
		return effects{}, nil
	case !m.anchor.isCondition():
		return effects{}, fmt.Errorf("the anchor %s%s) is for validation, and in a patch Kyverno writes it as a field", m.anchor, m.key)
	}

	var result effects
	var test guard
	var err error
	if hasDefault(m.value) {
		// Such an anchor asks only that the map is there, and what it holds is merged.
		if m.value.hasAnchor(conditional, global) {
			return effects{}, fmt.Errorf("the anchor at %s holds both conditions and defaults, and Kyverno ignores those conditions", at)
		}
		test = c.present(at)
		result, err = c.mergeMap(at, m.value)
	} else {
		if len(at) > 2 && !m.value.isLeaf() && leavesPatternBehind(m.value) {
			return effects{}, fmt.Errorf("the anchor at %s holds a pattern that Kyverno writes into the object: anchor the inner keys too", at)
		}
		test, err = c.matches(at, m.value)
	}
	if m.anchor == global {
		result.globals = append(result.globals, test)
	} else {
		result.conditions = append(result.conditions, test)
	}
	return result, err
}

// leavesPatternBehind reports whether the keys without anchors in a condition, which Kyverno goes on
// to merge, would change an object that fits it.
func leavesPatternBehind(pattern *value) bool {
	if pattern.isLeaf() {
		return strings.ContainsAny(pattern.text(), "*?|&!<>")
	}
	return slices.ContainsFunc(pattern.members, func(m member) bool { return m.anchor == noAnchor && leavesPatternBehind(m.value) }) ||
		slices.ContainsFunc(pattern.items, func(item *value) bool { return !item.hasAnchor(conditional, global) })
}

// whole returns the edit that writes a value in one piece.
func (c *converter) whole(verb verb, at path, patch *value) (effects, error) {
	written, err := asWritten(patch, at)
	if err != nil || written == nil {
		return effects{}, err
	}
	return oneEdit(verb, at, written), nil
}

// asWritten returns what Kyverno makes of a part of a patch where the object has nothing. It drops
// nulls and empty maps, and then each map and list that has lost all it had, for which it returns nil.
func asWritten(patch *value, at path) (*value, error) {
	if patch.isLeaf() {
		return patch, nil
	}
	written := &value{kind: patch.kind}
	for _, m := range patch.members {
		if m.anchor != noAnchor && m.anchor != addIfAbsent || m.key == directive {
			return nil, fmt.Errorf("%s is written whole, and has a condition or a directive inside", at)
		}
		inner, err := asWritten(m.value, at)
		if err != nil {
			return nil, err
		}
		if m.key == "emptyDir" && inner == nil {
			inner = &value{kind: jsontree.Object} // The API server puts it back into a volume that has no source.
		}
		if inner != nil && inner.kind != jsontree.Null {
			written.members = append(written.members, member{key: m.key, computedKey: m.computedKey, value: inner})
		}
	}
	for _, item := range patch.items {
		if item.hasAnchor(addIfAbsent) {
			continue // An item with an anchor is only for the items that the object has.
		}
		inner, err := asWritten(item, at)
		if err != nil {
			return nil, err
		}
		if inner != nil {
			written.items = append(written.items, inner)
		}
	}
	if len(written.members)+len(written.items) == 0 && (patch.kind == jsontree.Object || len(patch.items) > 0) {
		return nil, nil
	}
	return written, nil
}
