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

// root returns the input of this name, or nil if the scope has none.
func (s Scope) root(name string) (*jsontree.Node, error) {
	switch name {
	case "object":
		return s.Object, nil
	case "item":
		return s.Item, nil
	case "params":
		return s.Params, nil
	}
	if s.Other == nil {
		return nil, nil
	}
	node, err := s.Other(name)
	if err != nil {
		return nil, &LimitError{err.Error()} // The error is final, since no later round would fix it.
	}
	return node, nil
}

// input is the value at one of an expression's paths, or at as much of it as exists.
type input struct {
	value *jsontree.Node
	// depth counts the keys of the path that lead to value.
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
		node, err := scope.root(path.keys[0])
		if err != nil {
			return nil, err
		}
		depth := 1
		for ; depth < len(path.keys) && !node.IsNull(); depth++ {
			if depth >= path.fields && node.Kind() != jsontree.Object {
				break // Only the function can say what a lookup in a list or a scalar gives.
			}
			keys += len(node.Members())
			node = node.Get(path.keys[depth])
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

// dataOf builds the maps that a template sees as dot. They hold the inputs and nothing else.
func dataOf(o outline, inputs []input, budget *Budget, parents *spareMaps) (map[string]any, error) {
	data := parents.take()
	if o.readsAll {
		data = map[string]any{} // A function may be given this map and keep it, so it cannot be a spare.
	}
	for i, path := range o.paths {
		last := inputs[i].depth - 1
		parent := parents.descend(data, path.keys[:last])
		if parent == nil || inputs[i].value.IsNull() {
			continue
		}
		value, err := toData(inputs[i].value, budget)
		if err != nil {
			return nil, err
		}
		parent[path.keys[last]] = value
	}
	return data, nil
}

// descend returns the map at the end of a path, and makes the maps that are missing. It returns nil
// if another kind of value is in the way: a lookup has met that value, and must still see it.
func (s *spareMaps) descend(parent map[string]any, keys []string) map[string]any {
	for _, key := range keys {
		child, isMap := parent[key].(map[string]any)
		if !isMap {
			if parent[key] != nil {
				return nil
			}
			child = s.take()
			parent[key] = child
		}
		parent = child
	}
	return parent
}

// hiddenKey is kept from expressions, because its value is large and the object's author did not write it.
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
