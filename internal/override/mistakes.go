package override

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// The checks in this file are for operations that compile, and cannot do what they seem to. Such a
// mistake is an error only where no object could get past the operation. Anywhere else the rest of
// the template works, and an error would switch it off.

// reach says which objects an entry runs on.
type reach uint8

const (
	noObject    reach = iota // The entry is for another cluster, or the template is in Audit mode.
	someObjects              // The entry has a test or a where.
	everyObject
)

const (
	pathIsNotComputed = "has {{ }}, and a path is never computed: write the key or the name out, or use templateText"
	steersUndercoat   = "steers Undercoat itself, so no override may write it"
)

func (c *Compiler) warn(path []string, format string, args ...any) {
	if c.Warn != nil {
		c.Warn(schema.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	}
}

func (c *Compiler) reportOrWarn(isError bool, path []string, format string, args ...any) {
	if isError {
		c.report(path, format, args...)
	} else {
		c.warn(path, format, args...)
	}
}

// checkMistakes checks one compiled operation, which was written at this path.
func (c *Compiler) checkMistakes(at []string, op operation, pathHasExpression bool, reach reach) {
	pathField, valueField := slices.Concat(at, []string{"path"}), slices.Concat(at, []string{"value"})
	end := c.endOf(op)
	var skip func(*jsontree.Node) bool
	if c.Expressions != nil {
		skip = compute.IsComputed
	}
	writes := op.verb == add || op.verb == replace
	// A computed value that comes out empty is not written.
	alwaysWrites := reach == everyObject && op.where == nil && writes && !end.schemas.HasItem && op.computed == nil

	written := op.value
	if written == nil {
		written = jsontree.NewNull()
	}
	object := nest(written, c.Shape, op.path)
	mistakes := slices.Concat(c.Shape.InvalidLabels(object, skip), c.Shape.Globs(object, skip))
	if pathHasExpression {
		isRefused := slices.ContainsFunc(mistakes, func(m kube.Mistake) bool { return m.Refused })
		c.reportOrWarn(alwaysWrites && isRefused, pathField, "%s %s", op.text, pathIsNotComputed)
		return
	}
	for _, mistake := range mistakes {
		if len(mistake.Path) > len(op.path) {
			c.reportOrWarn(alwaysWrites && mistake.Refused, slices.Concat(valueField, mistake.Path[len(op.path):]), "for %s: %s", op.text, mistake.Message)
		} else {
			c.reportOrWarn(alwaysWrites && mistake.Refused, at, "%s %s", op.text, mistake.Message)
		}
	}
	if end.glob != "" {
		c.warn(pathField, "%s compares %s as it is written, not as a glob: use * for every item, or each whole name", op.text, end.glob)
	}
	if op.verb != test && len(op.path) == 2 && op.path[0].key == "metadata" && op.path[1].key == "annotations" {
		c.checkAllAnnotations(at, op, reach)
	}
	if op.computed != nil {
		for _, problem := range end.schemas.UnknownFieldsIn(op.value, end.shape, end.position) {
			c.warn(slices.Concat(valueField, problem.Path), "%s", problem.Message)
		}
	}
}

// checkAllAnnotations checks an operation on the whole map, which holds the reserved annotations too.
func (c *Compiler) checkAllAnnotations(at []string, op operation, reach reach) {
	for _, key := range c.Reserved {
		if op.value.Get(key) != nil {
			c.reportOrWarn(reach != noObject, slices.Concat(at, []string{"value", key}), "%s: delete it", steersUndercoat)
			return
		}
	}
	c.warn(slices.Concat(at, []string{"path"}), "%s also drops the annotations that name templates: use one operation for each key", op.text)
}

// pathEnd is what is known of the place that a path leads to.
type pathEnd struct {
	shape    kube.Shape
	position schema.Position
	schemas  compute.Schemas
	// itemStep is the position of the token that picks the innermost item, if there is one.
	itemStep int
	// glob is a step on the way that was probably meant as a pattern.
	glob string
}

func (c *Compiler) endOf(op operation) pathEnd {
	end := pathEnd{shape: c.Shape, position: c.Object, schemas: compute.Schemas{Object: c.Object}}
	for i, t := range op.path {
		if !mayBeList(end.shape, t) {
			end.shape = end.shape.Field(t.key)
			end.position, _ = end.position.Field(t.key)
			continue
		}
		isGlob := kube.IsGlob
		if end.shape.List().Env {
			isGlob = kube.IsGlobOfVariables
		}
		// Other fields, such as an argument or a host, can well hold a * of their own.
		if end.shape.InPod() && slices.Contains([]string{"name", "image", "mountPath"}, t.field) && isGlob(t.value) {
			end.glob = t.key
		}
		end.shape, end.position = end.shape.Item(), end.position.Element()
		if inserts := i == len(op.path)-1 && op.inserts(); !inserts {
			end.schemas.Item, end.schemas.HasItem, end.itemStep = end.position, true, i
		}
	}
	return end
}

// inserts reports whether the operation adds an item, if its path ends in a list.
func (op operation) inserts() bool {
	last := op.path[len(op.path)-1].pick
	return last == theEnd && op.verb == replace || op.verb == add && (last == theEnd || last == byPosition)
}

// mayBeList is isList without an object to look at, so a number counts as a position where no schema says otherwise.
func mayBeList(shape kube.Shape, next token) bool {
	if next.pick == byPosition {
		next.pick = every
	}
	return isList(shape, next)
}

// nest returns the smallest object that has a value at the end of a path.
func nest(value *jsontree.Node, shape kube.Shape, path []token) *jsontree.Node {
	switch {
	case len(path) == 0:
		return value
	case mayBeList(shape, path[0]):
		return jsontree.NewArray(nest(value, shape.Item(), path[1:]))
	}
	return jsontree.NewObject(jsontree.Member{Key: path[0].key, Value: nest(value, shape.Field(path[0].key), path[1:])})
}

// explainPath prefers the likelier cause to a fault that {{ }} in the path has led to.
func explainPath(path string, fault error) string {
	if strings.HasPrefix(path, "/") && compute.IsExpression(path) {
		return pathIsNotComputed
	}
	return fault.Error()
}
