package compute

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Scope is what an expression can read.
type Scope struct {
	Object, Item, Params *jsontree.Node
	// Other returns namespace, cluster or user, which are made only if an expression reads them.
	Other func(root string) (*jsontree.Node, error)
}

// input is the value at one of an expression's paths, or at as much of it as exists.
type input struct {
	value *jsontree.Node
	depth int
}

// appendInputs reads only what the expression names, so the rest of the object is never parsed.
func (e *Expression) appendInputs(inputs []input, scope Scope, budget *Budget) ([]input, error) {
	const keysPerStep, keysPerLookup = 256, 32
	steps, keys := 1, 0
	for _, path := range e.outline.paths {
		if path.fields == len(path.keys) {
			steps++
		} else {
			keys += keysPerLookup
		}
		var node *jsontree.Node
		switch root := path.keys[0]; root {
		case "object":
			node = scope.Object
		case "item":
			node = scope.Item
		case "params":
			node = scope.Params
		default:
			if scope.Other != nil {
				var err error
				if node, err = scope.Other(root); err != nil {
					return nil, &LimitError{err.Error()} // no later round would help
				}
			}
		}
		depth := 1
		for ; depth < len(path.keys) && !node.IsNull(); depth++ {
			if depth >= path.fields && node.Kind() != jsontree.Object {
				break // it is for the function to say what a lookup in this gives
			}
			node, keys = node.Get(path.keys[depth]), keys+len(node.Members())
		}
		inputs = append(inputs, input{node, depth})
		if keys/keysPerStep > budget.Left() {
			break
		}
	}
	return inputs, budget.Spend(steps + keys/keysPerStep)
}

func sameInputs(a, b []input) bool {
	return slices.EqualFunc(a, b, func(x, y input) bool { return x.depth == y.depth && jsontree.Equal(x.value, y.value) })
}

// spareMaps are for the maps on the way to an input. No function can change or keep one, since a map
// that it is given is an input itself, unless it only looks up a key.
type spareMaps struct {
	maps []map[string]any
	used int
}

func (s *spareMaps) take() map[string]any {
	if s.used == len(s.maps) {
		s.maps = append(s.maps, map[string]any{})
	}
	s.used++
	return s.maps[s.used-1]
}

func (s *spareMaps) reset() {
	for ; s.used > 0; s.used-- {
		clear(s.maps[s.used-1])
	}
}

func dataOf(o outline, inputs []input, budget *Budget, parents *spareMaps) (map[string]any, error) {
	data := parents.take()
	if o.readsAll {
		data = map[string]any{} // a function may get it
	}
paths:
	for i, path := range o.paths {
		parent, last := data, inputs[i].depth-1
		for _, key := range path.keys[:last] {
			child, ok := parent[key].(map[string]any)
			if !ok && parent[key] != nil {
				continue paths // a lookup has met something other than a map, and must still see it
			} else if !ok {
				child = parents.take()
				parent[key] = child
			}
			parent = child
		}
		if !inputs[i].value.IsNull() {
			value, err := toData(inputs[i].value, budget)
			if err != nil {
				return nil, err
			}
			parent[path.keys[last]] = value
		}
	}
	return data, nil
}

// hiddenKey is large, and is not the author's.
const hiddenKey = "managedFields"

// toData leaves out nulls, so that they read as missing keys.
func toData(node *jsontree.Node, budget *Budget) (any, error) {
	if node.IsScalar() {
		value := node.Value()
		text, _ := value.(string)
		return value, budget.Spend(len(text) / (8 * bytesPerStep))
	}
	if err := budget.spendOn(float64(bytesPerStep + node.Len()*bytesPerElement)); err != nil {
		return nil, err
	}
	var err error
	if node.Kind() == jsontree.Array {
		items := make([]any, node.Len())
		for i, item := range node.Items() {
			if items[i], err = toData(item, budget); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	members := make(map[string]any, node.Len())
	for _, member := range node.Members() {
		if !member.Value.IsNull() && member.Key != hiddenKey {
			if members[member.Key], err = toData(member.Value, budget); err != nil {
				return nil, err
			}
		}
	}
	return members, nil
}
