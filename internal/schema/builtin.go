package schema

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema/record"
)

//go:generate go run ./gen builtin.txt

//go:embed builtin.txt
var builtinText string

var typesByName = map[string]Type{
	"object": Object, "array": Array, "string": String, "integer": Integer, "number": Number,
	"boolean": Boolean, "int-or-string": IntOrString, "quantity": Quantity, "any": Any,
}

// builtinIndex holds the undecoded record of each kind and type.
type builtinIndex struct{ kinds, types map[string]string }

var index = sync.OnceValue(func() builtinIndex {
	x := builtinIndex{kinds: map[string]string{}, types: make(map[string]string, 1024)}
	for line := range strings.Lines(builtinText) {
		class, rest, _ := strings.Cut(line, " ")
		name, text, _ := strings.Cut(rest, " ")
		switch class {
		case "kind":
			x.kinds[name] = text
		case "type":
			x.types[name] = text
		}
	}
	return x
})

var (
	// Requests read these two without a lock. They hold finished values only.
	finishedKinds, finishedTypes sync.Map

	decoding     sync.Mutex
	decodedTypes = map[string]*Schema{} // guarded by decoding
)

// Builtin returns a built-in kind, or nil. The core group is "".
func Builtin(group, kind string) *Kind {
	key := kind
	if group != "" {
		key += "." + group
	}
	text, ok := index().kinds[key]
	if !ok || strings.Contains(kind, ".") {
		return nil
	}
	if k, ok := finishedKinds.Load(key); ok {
		return k.(*Kind)
	}
	r := decodeRecord[record.Kind](text)
	k := &Kind{Group: group, Kind: kind, Resource: r.Resource, Namespaced: r.Namespaced, typeNames: r.Types}
	for _, name := range r.Types {
		k.Versions = append(k.Versions, name[strings.Index(name, "/")+1:strings.Index(name, ".")])
	}
	first, _ := finishedKinds.LoadOrStore(key, k)
	return first.(*Kind)
}

// BuiltinKinds lists the built-in kinds in order, as "Deployment.apps" or, in the core group, "Pod".
func BuiltinKinds() []string { return slices.Sorted(maps.Keys(index().kinds)) }

// Named returns a built-in struct type such as "core/v1.PodSpec", or nil.
func Named(name string) *Schema {
	if s, ok := finishedTypes.Load(name); ok {
		return s.(*Schema)
	}
	if _, ok := index().types[name]; !ok {
		return nil
	}
	decoding.Lock()
	defer decoding.Unlock()
	s := decodeStruct(name)
	finishedTypes.Store(name, s)
	return s
}

func decodeStruct(name string) *Schema {
	if s, ok := decodedTypes[name]; ok {
		return s
	}
	r := decodeRecord[record.Type](index().types[name])
	s := &Schema{Type: Object, Name: name, Atomic: r.Atomic, Required: r.Required, Fields: make(map[string]*Schema, len(r.Fields))}
	decodedTypes[name] = s // before its fields, which may lead back to it
	for key, field := range r.Fields {
		s.Fields[key] = decodeField(field)
	}
	return s
}

func decodeField(r *record.Type) *Schema {
	if r == nil {
		return nil
	}
	var s Schema
	if t, ok := typesByName[r.Is]; ok {
		s = Schema{
			Type: t, Open: r.Open, OmitsZero: r.OmitsZero, ListType: r.ListType, ListKeys: r.ListKeys,
			Enum: r.Enum, format: r.Format, Items: decodeField(r.Items), Values: decodeField(r.Values),
		}
	} else {
		shared := decodeStruct(r.Is)
		if !r.Atomic && r.Default == "" {
			return shared
		}
		s = *shared // shares the map of fields, so it is complete when that is
	}
	s.Atomic = s.Atomic || r.Atomic
	if r.Default != "" {
		s.Default = jsontree.MustParse(r.Default)
	}
	return &s
}

// decodeRecord panics only on a damaged build: a test decodes every line.
func decodeRecord[T any](text string) (r T) {
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		panic(fmt.Sprintf("builtin.txt is damaged, run go generate: %v", err))
	}
	return r
}
