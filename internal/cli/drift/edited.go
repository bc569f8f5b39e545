package drift

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/templates"
)

// editedValues finds the values that an old revision wrote and the current one would write
// otherwise. In the stored object they pass for its own, so it is admitted again as it was written.
func (c *comparer) editedValues(ctx context.Context, stored *jsontree.Node) []*Change {
	written := authorship.AsWritten(stored, c.catalog.Shape(stored))
	if written == nil {
		return nil
	}
	shape := c.catalog.Shape(stored)
	result, err := c.catalog.Apply(ctx, templates.Request{Object: kube.WithDefaults(written, shape).Append(nil), LookUpNamespace: c.lookUp, LookUpOwner: c.lookUpOwner})
	if err != nil {
		return nil
	}
	_, after := result.Trees()
	var changes []*Change
	for _, change := range result.Changes() {
		if change.Template == "" || changesLater(change.Path) {
			continue
		}
		if path, old, at := counterpart(stored, after, shape, change.Path); old != nil && !at.Same(old, valueAt(after, change.Path)) {
			shown := describe(stored, after, change)
			shown.Path = path
			changes = append(changes, shown)
		}
	}
	return changes
}

// counterpart follows a pointer into after through stored, whose lists may have other positions.
func counterpart(stored, after *jsontree.Node, shape kube.Shape, pointer string) (string, *jsontree.Node, kube.Shape) {
	tokens := strings.Split(pointer, "/")
	for i, token := range tokens[1:] {
		if after.Kind() != jsontree.Array {
			key := jsontree.UnescapeKey(token)
			stored, after, shape = stored.Get(key), after.Get(key), shape.Seeing(after).Field(key)
			continue
		}
		at, _ := strconv.Atoi(token) // the engine wrote it
		after = after.Items()[at]
		if rule := shape.List(); rule.Join != kube.Whole {
			at = slices.IndexFunc(stored.Items(), func(item *jsontree.Node) bool { return rule.KeyOf(item) == rule.KeyOf(after) })
		}
		if at < 0 || at >= stored.Len() {
			return "", nil, shape
		}
		stored, shape, tokens[i+1] = stored.Items()[at], shape.Item(), strconv.Itoa(at)
	}
	return strings.Join(tokens, "/"), stored, shape
}
