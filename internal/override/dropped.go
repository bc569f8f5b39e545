package override

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// FindDropped records in the dropper what the entry writes and the API server would not keep.
func (e Entry) FindDropped(dropper *kube.Dropper, root kube.Shape) {
	for _, op := range e.ops {
		if op.verb == add || op.verb == replace {
			op.findDropped(dropper, root)
		}
	}
}

func (op operation) findDropped(dropper *kube.Dropper, shape kube.Shape) {
	var path kube.Path
	for i, t := range op.path {
		if s := shape.Schema(); t.listOnly() || s != nil && s.Type == schema.Array {
			// A path spells an item by its name, which here is the token that picks it.
			item := jsontree.NewObject(jsontree.Member{Key: "name", Value: jsontree.NewString(t.key)})
			shape, path = shape.Item(), append(path, kube.Step{Item: item})
			continue
		}
		// Above the end of the path only the key can be at fault, and null fits any type.
		value := jsontree.NewNull().WithOrigin(op.origin)
		if i == len(op.path)-1 {
			value = op.value
		}
		if dropper.Drops(shape, path, t.key, value) {
			return
		}
		shape, path = shape.Field(t.key), path.With(t.key)
	}
	dropper.Value(op.value, shape, path)
}
