package condition

import (
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// searchesBeforeIndex is how often a map is searched before it gets an index. Each override can make
// a new version of a large map, of which the next where reads one key.
const searchesBeforeIndex = 8

// object is a map of the tree as a traits.Mapper. It lacks the further methods by which CEL's own maps
// would hand out a node, Fold among them.
type object struct {
	tree
	searches int
	// These two are made on first use.
	index traits.Mapper
	keys  traits.Lister
}

func (o *object) indexed() traits.Mapper {
	if o.index == nil {
		members := make(map[string]any, o.node.Len())
		for _, member := range o.node.Members() {
			members[member.Key] = member.Value
		}
		o.index = types.NewStringInterfaceMap(o.adapter, members)
	}
	return o.index
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	text, isText := key.(types.String)
	if o.searches++; !isText || o.searches > searchesBeforeIndex {
		return o.indexed().Find(key)
	}
	value := o.node.Get(string(text))
	if value == nil {
		return nil, false
	}
	return o.adapter.NativeToValue(value), true
}

func (o *object) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

// Iterator gives the keys sorted, so that a loop has the same result and the same cost each time.
func (o *object) Iterator() traits.Iterator {
	if o.keys == nil {
		keys := make([]string, o.node.Len())
		for i, member := range o.node.Members() {
			keys[i] = member.Key
		}
		slices.Sort(keys)
		o.keys = types.NewStringList(o.adapter, slices.Compact(keys))
	}
	return o.keys.Iterator()
}

func (o *object) Size() ref.Val                    { return types.Int(o.node.Len()) }
func (o *object) Type() ref.Type                   { return types.MapType }
func (o *object) Get(key ref.Val) ref.Val          { return o.indexed().Get(key) }
func (o *object) Equal(other ref.Val) ref.Val      { return o.indexed().Equal(other) }
func (o *object) ConvertToType(t ref.Type) ref.Val { return o.indexed().ConvertToType(t) }

func (o *object) Value() any                                  { return o.native() }
func (o *object) ConvertToNative(t reflect.Type) (any, error) { return o.convert(t) }
func (o *object) IsZeroValue() bool                           { return o.node.Len() == 0 }
