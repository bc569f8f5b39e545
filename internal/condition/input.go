package condition

import (
	"reflect"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Input is what the expressions see. It belongs to one goroutine.
type Input struct{ variables map[string]any }

// NewInput reads no more of the trees than the expressions do, and asks for the request only if one names it.
func NewInput(arriving *jsontree.Node, request func() *jsontree.Node) Input {
	trees := adapter{}
	return Input{map[string]any{
		admissioncel.ObjectVarName:    trees.NativeToValue(arriving),
		admissioncel.OldObjectVarName: nil,
		admissioncel.RequestVarName:   func() ref.Val { return trees.NativeToValue(request()) },
	}}
}

// adapter shows CEL a tree one level at a time, and keeps the levels that it has made.
type adapter map[*jsontree.Node]ref.Val

func (a adapter) NativeToValue(value any) ref.Val {
	node, isNode := value.(*jsontree.Node)
	switch {
	case !isNode:
		return types.DefaultTypeAdapter.NativeToValue(value)
	case node.Kind() < jsontree.Object:
		return types.DefaultTypeAdapter.NativeToValue(node.Value())
	case a[node] != nil:
	case node.Kind() == jsontree.Array:
		a[node] = list{types.NewDynamicList(a, node.Items()), node}
	default:
		members := make(map[string]any, node.Len())
		for _, member := range node.Members() {
			members[member.Key] = member.Value
		}
		a[node] = object{types.NewStringInterfaceMap(a, members), node}
	}
	return a[node]
}

// object and list hide the methods by which CEL's own types would hand out a node, Fold among them.
type (
	object struct {
		traits.Mapper
		node *jsontree.Node
	}
	list struct {
		traits.Lister
		node *jsontree.Node
	}
)

func (o object) Value() any                                  { return o.node.Value() }
func (o object) IsZeroValue() bool                           { return o.node.Len() == 0 }
func (o object) ConvertToNative(t reflect.Type) (any, error) { return toNative(o.node, t) }

func (l list) Value() any                                  { return l.node.Value() }
func (l list) IsZeroValue() bool                           { return l.node.Len() == 0 }
func (l list) ConvertToNative(t reflect.Type) (any, error) { return toNative(l.node, t) }

func toNative(node *jsontree.Node, t reflect.Type) (any, error) {
	return types.DefaultTypeAdapter.NativeToValue(node.Value()).ConvertToNative(t)
}
