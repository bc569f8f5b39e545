package patch

import (
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

func (c *converter) mergeList(list path, patch *value) (effects, error) {
	var all effects
	plain := &value{kind: jsontree.Array}
	_, isMerged := mergeKeyOf(list)
	anchored := 0
	for _, item := range patch.items {
		switch {
		case item.hasAnchor(conditional, global, addIfAbsent):
			one, err := c.mergeAnchoredItem(list, item)
			if err != nil {
				return effects{}, err
			}
			all.add(one)
			anchored++
		case isMerged && len(item.members) == 1 && item.get(directive).text() == "replace":
			isMerged = false
		default:
			plain.items = append(plain.items, item)
		}
	}
	if anchored > 1 {
		c.differ("Each item with anchors in %s applies, where Kyverno garbles a list that has several.", list)
	}
	if !isMerged {
		if anchored > 0 && len(plain.items) == 0 {
			return all, nil
		}
		replaced, err := c.whole(set, list, plain)
		all.add(replaced)
		return all, err
	}
	for _, item := range plain.items {
		one, err := c.mergePlainItem(list, item)
		if err != nil {
			return effects{}, err
		}
		all.add(one)
	}
	return all, nil
}

// mergeAnchoredItem converts an item with anchors. Kyverno merges it into each of the object's items that
// meets its conditions, whatever name it has, and never adds it.
func (c *converter) mergeAnchoredItem(list path, item *value) (effects, error) {
	if item.hasAnchor(global) {
		return c.globalsOfItem(list, item)
	}
	pick, rest := c.pickOf(list, item)
	if pick == nil {
		return effects{}, nil
	}
	inner, err := c.mergeMap(list.item(*pick), rest)
	if err != nil || len(inner.edits) == 0 {
		return effects{}, err
	}
	if key, _ := mergeKeyOf(list); key != "name" {
		return effects{}, fmt.Errorf("anchors pick the items of %s, which Kyverno does not merge by name, so it loses them or does nothing", list)
	}
	if rest.hasAnchor(addIfAbsent) && pick.kind == everyItem && (c.loopOf(pick.cursor) == nil || len(inner.conditions) > 0 || item.get("name") != nil || hasDefault(item)) {
		c.differ("Each item of %s gets the defaults that it lacks, where Kyverno decides for all by the first that it looks at.", list)
	}
	return effects{edits: guarded(inner.edits, inner.conditions...)}, nil
}

// pickOf returns the step to the items that an anchored item is for, and what is left of it. The step is
// nil if no item can be meant.
func (c *converter) pickOf(list path, item *value) (*step, *value) {
	for _, m := range item.members {
		if m.anchor == conditional || m.anchor == noAnchor && m.key == "name" {
			if l := c.loopThatGives(m); l != nil && l.visits(list) {
				c.noteSelectionBy(m, list)
				return &step{kind: everyItem, cursor: l.cursor}, withoutMember(item, m)
			} else if l != nil && m.key == "name" && l.visitsOtherContainers(list) {
				return nil, nil
			}
		}
	}
	for _, m := range item.members {
		if m.anchor == noAnchor && m.key == "name" {
			c.differ("As in Kyverno, the name in the item of %s picks nothing, because the item has anchors.", list)
			item = withoutMember(item, m)
		}
	}
	// A plain name is a step of its own, unless a condition has to look into the item.
	if at := slices.IndexFunc(item.members, func(m member) bool { return m.anchor == conditional && m.key == "name" }); at >= 0 {
		name, rest := item.members[at].value, withoutMember(item, item.members[at])
		if plainName.MatchString(name.text()) && !numberRange.MatchString(name.text()) && !hasOwnAnchors(rest) && !c.asText && len(c.loops) == 0 {
			return &step{kind: namedItem, key: "name", name: name}, rest
		}
	}
	return &step{kind: everyItem, cursor: c.newCursor(list, c.asText)}, item
}

func hasDefault(v *value) bool {
	return slices.ContainsFunc(v.members, func(m member) bool { return m.anchor == addIfAbsent })
}

// hasOwnAnchors reports whether a map has anchors outside its lists.
func hasOwnAnchors(v *value) bool {
	return slices.ContainsFunc(v.members, func(m member) bool { return m.anchor != noAnchor || hasOwnAnchors(m.value) })
}

func (c *converter) noteSelectionBy(m member, list path) {
	if m.key != "name" {
		c.differ("Each item of %s is changed for itself, where Kyverno also changes the others with the same %s.", list, m.key)
	}
}

func withoutMember(v *value, gone member) *value {
	return &value{kind: v.kind, members: slices.DeleteFunc(slices.Clone(v.members), func(m member) bool { return m == gone })}
}

// globalsOfItem converts an item with a global anchor, which some item of the list must meet. Kyverno
// merges nothing of such an item.
func (c *converter) globalsOfItem(list path, item *value) (effects, error) {
	var hasConditions bool
	some, err := c.someItem(list, func(at path) (guard, error) {
		inner, err := c.mergeMap(at, item)
		if len(inner.edits) > 0 {
			c.differ("As in Kyverno, the item of %s that has a global anchor changes nothing itself.", list)
		}
		hasConditions = !allOf(inner.conditions...).alwaysHolds()
		return allOf(slices.Concat(inner.globals, inner.conditions)...), err
	})
	if hasConditions {
		c.differ("One item of %s must meet both its global and its conditional anchors. Kyverno also goes on if all items meet the global ones.", list)
	}
	return effects{globals: []guard{some}}, err
}

// mergePlainItem converts an item without anchors, in a list that Kyverno merges by key.
func (c *converter) mergePlainItem(list path, item *value) (effects, error) {
	key, _ := mergeKeyOf(list)
	if key == "" {
		return oneEdit(put, list, item), nil
	}
	name := item.get(key)
	if name == nil || !name.isLeaf() || name.text() == kube.Star {
		return effects{}, fmt.Errorf("an item of %s has no proper %s, by which Kyverno would merge it", list, key)
	}
	if l := c.loopThatGives(member{key: key, value: name}); l != nil && l.visits(list) {
		return c.mergeMap(list.item(step{kind: everyItem, cursor: l.cursor}), item.without(key))
	} else if l != nil && l.visitsOtherContainers(list) && l.hasSiblingThatVisits(list) {
		c.differ("Only the items of %s are changed. For each element from another list, Kyverno adds an item of that name to it.", list)
		return effects{}, nil
	}
	existing := list.item(step{kind: namedItem, key: key, name: name})
	deletes := item.hasMember(func(m member) bool { return m.key == directive || m.value.kind == jsontree.Null })
	if !standsAlone(item, list) || item.get(directive).text() == "delete" {
		if item.get(directive).text() != "delete" {
			c.differ("An object whose %s lacks the item is left alone, where Kyverno adds an incomplete one.", list)
		}
		return c.mergeMap(existing, item.without(key))
	}
	if deletes && item.get(directive).text() != "replace" {
		return c.mergeItemThatDeletes(existing, item)
	}
	added, err := c.whole(put, list, item.without(directive))
	if err != nil {
		return effects{}, err
	}
	added.edits[0].appends = item.get(directive) != nil
	c.noteNewItem(list, &added.edits[0])
	return added, nil
}

// mergeItemThatDeletes converts a complete item with nulls: it is added without them, and they remove fields.
func (c *converter) mergeItemThatDeletes(existing path, item *value) (effects, error) {
	result, err := c.whole(put, existing.parent(), item)
	if err != nil {
		return effects{}, err
	}
	inner, err := c.mergeMap(existing, item.without(existing.last().key))
	if existing.parent().shape().List().Join == kube.ByField {
		result.add(effects{edits: slices.DeleteFunc(inner.edits, func(e edit) bool { return e.verb != remove })})
	}
	c.noteNewItem(existing.parent(), &result.edits[0])
	return result, err
}

// standsAlone reports whether an item is valid as a new one.
func standsAlone(item *value, list path) bool {
	if list.shape().List().Containers {
		return item.get("image") != nil
	}
	required := list.shape().Item().Schema().Required
	return !slices.ContainsFunc(required, func(key string) bool { return item.get(key) == nil })
}

func isOnlyAName(item *value) bool {
	isEmpty := func(m member) bool { return m.value.kind == jsontree.Object && len(m.value.members) == 0 }
	return item.get("name").text() != "" && len(slices.DeleteFunc(item.without("name").members, isEmpty)) == 0
}

// noteNewItem says how adding an item here differs from Kyverno's merge.
func (c *converter) noteNewItem(list path, e *edit) {
	rule, fields := list.shape().List(), list.shape().Item().Schema().Fields
	switch {
	case rule.Containers && !rule.NewFirst, rule.Env:
		c.differ("A new item goes last in %s, where Kyverno puts it first.", list)
	case rule.Join == kube.ByField, len(e.value.members) == len(fields):
	case isOnlyAName(e.value):
		// Kyverno merges nothing into an item that is there, so that one stays as it is.
		isThere, _ := c.someItem(list, func(item path) (guard, error) { return c.isEqual(item.field("name"), e.value.get("name")), nil })
		isThere.reads = nil // The patch's other items have other keys.
		e.guards = append(e.guards, isThere.not())
	default:
		c.differ("An item of %s with the same key is replaced whole, where Kyverno keeps the fields that the patch does not name.", list)
	}
	holdsJoinedList := func(m member) bool {
		field := list.item(step{kind: everyItem}).field(m.key)
		_, isMerged := mergeKeyOf(field)
		return m.key == "capabilities" || field.schemaType() == schema.Array && !isMerged && field.shape().List().Join != kube.Whole
	}
	if rule.Containers && e.value.hasMember(holdsJoinedList) {
		c.differ("If the object already has the container in %s, its envFrom and capabilities are joined with the patch's, where Kyverno replaces them.", list)
	}
}
