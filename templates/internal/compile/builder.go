package compile

import (
	"fmt"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// ForBuilder returns an empty template that stands for a program's builder in origins and messages.
func ForBuilder(name string, settings *Settings) *Template {
	return newTemplate(&source.Definition{Key: source.Key{Name: name}, Kindless: true}, settings)
}

// ReadBuilt checks the JSON that a builder returned for an object of this shape, and prepares it
// for the merge.
func (t *Template) ReadBuilt(data []byte, shape kube.Shape) (*jsontree.Node, error) {
	root, err := jsontree.Parse(data)
	if err != nil {
		return nil, err
	}
	if root.Kind() != jsontree.Object {
		return nil, fmt.Errorf("it gave %s: return a map, shaped like the object", root.Kind())
	}
	root = withoutNulls(root)
	if problems := slices.Concat(t.checkIdentity(nil, root), t.checkPartial(nil, root, shape, nil)); len(problems) > 0 {
		return nil, &documentError{problems: problems}
	}
	origin := t.origin()
	return jsontree.Stamp(shape.Normalize(root), func([]string) *jsontree.Origin { return origin }), nil
}
