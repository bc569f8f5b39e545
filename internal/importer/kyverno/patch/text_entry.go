package patch

import (
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// textOverridesOf writes a batch that needs a templateText. What a manifest cannot do becomes an
// operation, as long as that needs none of the text's loops.
func (c *converter) textOverridesOf(b batch) ([]v1alpha1.Override, error) {
	where := allOf(b.guards...)
	clearing, entry := v1alpha1.Override{Where: where.cel}, v1alpha1.Override{Where: where.cel}
	var inText, operations []edit
	for i, e := range b.edits {
		isInLoop := len(e.ranges) > 0 || slices.ContainsFunc(e.path, func(s step) bool { return s.cursor != nil })
		isRead := e.writesAny(where.reads) || slices.ContainsFunc(b.edits, func(other edit) bool { return other.reads(e) })
		switch {
		case slices.ContainsFunc(b.edits[i+1:], e.isOverwrittenBy):
			return nil, fmt.Errorf("it writes %s twice, which one templateText cannot", e.path)
		case fitsManifest(e) || e.verb == fill && mergesAlong(e) || e.rewritesList():
			inText = append(inText, e)
		case isInLoop && fitsManifest(e.forAnyFirstContainer()) && !slices.ContainsFunc(b.edits, e.picksContainerOtherwise):
			inText = append(inText, e)
		case e.rewritesItem() && !slices.ContainsFunc(inText, e.sharesItemsWith):
			inText = append(inText, e)
		case isInLoop:
			return nil, fmt.Errorf("its change to %s needs a loop, which only a manifest has, and a manifest cannot make that change", e.path)
		case e.verb == set && c.needsText(e) && mergesAlong(e) && !isRead:
			// A manifest would merge the value with the object's, so that one goes first.
			removal, err := c.operationOf(edit{verb: remove, path: e.path, guards: e.guards})
			if err != nil {
				return nil, err
			}
			clearing.Patch, inText = append(clearing.Patch, removal), append(inText, e)
		default:
			operations = append(operations, e)
		}
	}
	operations, err := inSafeOrder(operations)
	if err != nil {
		return nil, err
	}
	for _, e := range operations {
		if slices.ContainsFunc(inText, func(other edit) bool { return e.reads(other) || e.collides(other) }) {
			return nil, errEntangled
		}
		operation, err := c.operationOf(e)
		if err != nil {
			return nil, err
		}
		entry.Patch = append(entry.Patch, operation)
	}
	entry.TemplateText, err = c.textOf(inText)
	if len(clearing.Patch) > 0 {
		return []v1alpha1.Override{clearing, entry}, err
	}
	return []v1alpha1.Override{entry}, err
}

// forAnyFirstContainer returns the edit with "*" in place of the first container. A templateText can
// look up the name of that one, which every Pod has.
func (e edit) forAnyFirstContainer() edit {
	e.path = slices.Clone(e.path)
	for at, s := range e.path {
		if s.kind == atPosition && e.path[:at+1].isAlwaysThere() {
			e.path[at].kind = everyItem
		}
	}
	return e
}

// picksContainerOtherwise reports whether another edit could name the first container a second time.
func (e edit) picksContainerOtherwise(other edit) bool {
	at := slices.IndexFunc(e.path, func(s step) bool { return s.kind == atPosition })
	return other.writesAny([][]string{e.path[:at].keys()}) && (len(other.path) <= at || other.path[at].kind != atPosition)
}

func (e edit) isOverwrittenBy(later edit) bool {
	keys := e.path.keys()
	return !e.addsItem() && !later.addsItem() && slices.Equal(keys, later.path.keys()) && keys[len(keys)-1] != kube.Star && !inDifferentItems(e, later)
}

func (c *converter) needsText(e edit) bool {
	_, err := c.nodeOf(e.value, e.path.shape())
	return err != nil
}

// rewritesItem reports whether an edit sets a scalar of each item in a list whose items a manifest
// replaces whole, such as env. A templateText then writes a changed copy of the item.
func (e edit) rewritesItem() bool {
	if e.verb != set && e.verb != fill || !e.value.isLeaf() || len(e.ranges) > 0 || e.path.last().kind != atKey || e.path.last().computedKey != nil {
		return false
	}
	item := e.path.parent()
	if item.last().kind != everyItem {
		return false
	}
	rule := item.parent().shape().List()
	isKey := slices.ContainsFunc(rule.Keys, func(key kube.Key) bool { return key.Field == e.path.last().key })
	return rule.Join == kube.ByKey && len(rule.Keys) > 0 && !isKey && mergesAlong(edit{path: item.parent()})
}

func (e edit) sharesItemsWith(other edit) bool {
	return other.writesAny([][]string{e.path.parent().keys()})
}
