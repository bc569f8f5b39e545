package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Type is what a value is known to be.
type Type uint8

// The types. Unknown is that of a field without a schema, which may be a scalar or structure.
const (
	Unknown Type = iota
	Null
	Bool
	Number
	String
	// Scalar is a string, a number or a boolean, such as a port.
	Scalar
	Array
	Object
)

func (t Type) isStructure() bool { return t == Array || t == Object }

// isOpen reports whether the type is known only at admission.
func (t Type) isOpen() bool { return t == Unknown || t == Scalar }

// either returns the type of a value that has one of two types.
func either(a, b Type) Type {
	switch {
	case a == b || b == Null:
		return a
	case a == Null:
		return b
	case a == Unknown || b == Unknown || a.isStructure() || b.isStructure():
		return Unknown
	}
	return Scalar
}

// alphabet says which texts a string can hold. It spares the output tests for what cannot happen.
type alphabet uint8

const (
	anyText alphabet = iota
	// labelText has no wildcard.
	labelText
	// nameText has no wildcard, and is seldom a number.
	nameText
	// wordText has no wildcard, and is never a number.
	wordText
	// quantityText is a quantity.
	quantityText
)

// shape is what is known of a value before admission.
type shape struct {
	typ      Type
	alphabet alphabet
	schema   *schema.Schema
	// partial is set if the value may have fields that the schema lacks.
	partial bool
	// isRetyped is set if the type is not known, but only taken to be this one.
	isRetyped bool
	// fromPolicy is set for what is read from a ConfigMap or from a constant, where a wildcard is meant as one.
	fromPolicy bool
	// element describes the items of a list or the values of a map, in place of the schema.
	element *shape
	// fields describes a map that an expression made. Its values can be null.
	fields map[string]shape
}

func shapeOf(s *schema.Schema) shape {
	if s == nil {
		return shape{}
	}
	result := shape{schema: s, typ: map[schema.Type]Type{
		schema.Object: Object, schema.Array: Array, schema.String: String, schema.Quantity: String,
		schema.Integer: Number, schema.Number: Number, schema.Boolean: Bool, schema.IntOrString: Scalar,
	}[s.Type]}
	if s.Type == schema.Quantity {
		result.alphabet = quantityText
	} else if len(s.Enum) > 0 {
		result.alphabet = wordText
	}
	return result
}

// objectShape describes a whole object of a kind, which may be nil.
func objectShape(kind *schema.Kind) shape {
	if kind != nil && !kind.Custom() {
		return shape{typ: Object, schema: kind.Schema(""), partial: len(kind.Versions) > 1}
	}
	text := &schema.Schema{Type: schema.String}
	return shape{typ: Object, partial: true, schema: &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{
		"apiVersion": text, "kind": text, "metadata": schema.Named("meta/v1.ObjectMeta"),
	}}}
}

func listShape(item shape) shape { return shape{typ: Array, element: &item} }

// fieldAlphabets holds the fields whose texts Kubernetes restricts, wherever a schema has them.
var fieldAlphabets = map[string]alphabet{
	"name": nameText, "generateName": nameText, "namespace": nameText, "serviceAccountName": nameText,
	"nodeName": nameText, "priorityClassName": nameText, "runtimeClassName": nameText, "schedulerName": nameText,
	"storageClassName": nameText, "key": nameText, "image": wordText, "kind": wordText, "apiVersion": wordText,
	"imagePullPolicy": wordText, "restartPolicy": wordText, "dnsPolicy": wordText, "protocol": wordText,
	"type": wordText, "effect": wordText, "operator": wordText,
}

// field describes a member of a map, and reports whether the map can have it.
func (s shape) field(key string) (shape, bool) {
	if s.fields != nil {
		member, exists := s.fields[key]
		return member, exists
	}
	if s.schema == nil && s.element == nil && slices.Contains(imageGroups, key) {
		return listShape(shape{typ: Object}), true // Every kind that has these has them as lists.
	}
	if s.schema == nil || s.schema.Fields[key] == nil {
		return s.item(), s.partial || !s.schema.Prunes(key)
	}
	member := shapeOf(s.schema.Fields[key])
	member.partial = s.partial
	if member.typ == String && member.alphabet == anyText {
		member.alphabet = fieldAlphabets[key]
	}
	if member.typ == Array && slices.Contains([]string{"add", "drop", "accessModes", "finalizers"}, key) && member.item().typ == String {
		member.element = &shape{typ: String, alphabet: wordText}
	}
	if member.typ == Object && member.schema.Values != nil && slices.Contains([]string{"labels", "matchLabels", "nodeSelector"}, key) {
		member.element = &shape{typ: String, alphabet: labelText}
	}
	return member, true
}

// item describes any item of a list, or any value of a map.
func (s shape) item() shape {
	if s.element != nil {
		item := *s.element
		item.fromPolicy = item.fromPolicy || s.fromPolicy
		return item
	}
	if s.schema == nil {
		return shape{fromPolicy: s.fromPolicy}
	}
	item := shapeOf(s.schema.Values)
	if s.typ == Array {
		item = shapeOf(s.schema.Items)
	}
	item.partial = s.partial
	return item
}

// or describes a value that has either shape.
func (s shape) or(other shape) shape {
	switch {
	case other.typ == Null:
		return s
	case s.typ == Null:
		return other
	case s.typ != other.typ:
		return shape{typ: either(s.typ, other.typ)}
	case s.typ == Array:
		return listShape(s.item().or(other.item()))
	case s.typ == Object && (s.schema == other.schema || s.isContainer() && other.isContainer()) && sameKeys(s.fields, other.fields):
		s.partial = s.partial || s.schema != other.schema
		return s
	case s.alphabet == other.alphabet:
		return shape{typ: s.typ, alphabet: s.alphabet}
	}
	return shape{typ: s.typ}
}

func sameKeys(a, b map[string]shape) bool {
	return maps.EqualFunc(a, b, func(x, y shape) bool { return x.typ == y.typ })
}

func (s shape) isContainer() bool {
	return s.schema != nil && strings.HasPrefix(s.schema.Name, "core/") && strings.HasSuffix(s.schema.Name, "Container")
}

// isWholeObject reports whether this is an object as the API server sends it.
func (s shape) isWholeObject() bool {
	return s.schema != nil && s.schema.Fields["apiVersion"] != nil && s.schema.Fields["metadata"] != nil
}

// alwaysHas reports whether a map of this shape has the key at admission, before anything is validated.
func (s shape) alwaysHas(key string) bool {
	if s.isWholeObject() {
		return key == "metadata" || key == "spec" && s.schema.Name == "core/v1.Pod"
	}
	return key == "name" && s.validHas(key) && !s.partial
}

// validHas reports whether a map of this shape has the key in every object that the API server accepts.
// No test is written for such a key, but the code does not fail without it either.
func (s shape) validHas(key string) bool {
	if s.isWholeObject() {
		return key == "kind" || key == "apiVersion" || s.alwaysHas(key)
	}
	return s.schema != nil && slices.Contains(s.schema.Required, key) || s.isContainer() && key == "image"
}
