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
// The old object is nil for one that is being created.
func NewInput(arriving, old *jsontree.Node, request func() *jsontree.Node) Input {
	trees := newAdapter()
	return Input{map[string]any{
		admissioncel.ObjectVarName:    trees.NativeToValue(arriving),
		admissioncel.OldObjectVarName: trees.NativeToValue(old),
		admissioncel.RequestVarName:   func() ref.Val { return trees.NativeToValue(request()) },
	}}
}

// adapter shows CEL a tree one level at a time. It keeps what it has made, since CEL charges nothing for that.
type adapter struct {
	views   map[*jsontree.Node]ref.Val
	natives map[*jsontree.Node]any
}

func newAdapter() *adapter {
	return &adapter{views: map[*jsontree.Node]ref.Val{}, natives: map[*jsontree.Node]any{}}
}

func (a *adapter) NativeToValue(value any) ref.Val {
	node, isNode := value.(*jsontree.Node)
	if !isNode {
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
	if view := a.views[node]; view != nil {
		return view
	}
	switch node.Kind() {
	case jsontree.Array:
		a.views[node] = list{types.NewDynamicList(a, node.Items()), tree{a, node}}
	case jsontree.Object:
		a.views[node] = &object{tree: tree{a, node}}
	default:
		a.views[node] = types.DefaultTypeAdapter.NativeToValue(node.Value())
	}
	return a.views[node]
}

// native is the node's Value, made once however many of its parents are asked for.
func (a *adapter) native(node *jsontree.Node) any {
	if node.IsScalar() {
		return node.Value()
	}
	if native := a.natives[node]; native != nil {
		return native
	}
	if node.Kind() == jsontree.Array {
		items := make([]any, node.Len())
		for i, item := range node.Items() {
			items[i] = a.native(item)
		}
		a.natives[node] = items
	} else {
		members := make(map[string]any, node.Len())
		for _, member := range node.Members() {
			members[member.Key] = a.native(member.Value)
		}
		a.natives[node] = members
	}
	return a.natives[node]
}

// list hides the methods by which CEL's own type would hand out a node, Fold among them.
type list struct {
	traits.Lister
	tree tree
}

func (l list) Value() any                                  { return l.tree.native() }
func (l list) ConvertToNative(t reflect.Type) (any, error) { return l.tree.convert(t) }
func (l list) IsZeroValue() bool                           { return l.tree.node.Len() == 0 }

// tree is the node behind an object or a list.
type tree struct {
	adapter *adapter
	node    *jsontree.Node
}

func (t tree) native() any { return t.adapter.native(t.node) }

func (t tree) convert(to reflect.Type) (any, error) {
	return types.DefaultTypeAdapter.NativeToValue(t.native()).ConvertToNative(to)
}
