// Package schema describes the shape of Kubernetes objects, built in or from a
// CRD, and checks partial objects against it.
package schema

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Type is what a field holds.
type Type uint8

// The types. Any says nothing about the value.
const (
	Any Type = iota
	Object
	Array
	String
	Integer
	Number
	Boolean
	IntOrString
	Quantity
)

// String names the type as an error message would: "a list".
func (t Type) String() string {
	return [...]string{
		Any: "any value", Object: "a map", Array: "a list", String: "a string", Integer: "an integer",
		Number: "a number", Boolean: "true or false", IntOrString: "an integer or a string",
		Quantity: "a quantity, such as 500m or 2Gi",
	}[t]
}

// Schema describes one value. It is immutable and safe for concurrent use.
// Equal parts are shared, and a built-in schema may contain itself.
type Schema struct {
	Type Type
	// Name is set on built-in struct types only, as in "core/v1.PodSpec".
	Name string
	// Fields has the fields of inline structs too.
	Fields map[string]*Schema
	// Values describes the values of a map with free keys.
	Values *Schema
	Items  *Schema
	// Open allows unknown fields.
	Open bool
	// Atomic marks a map that is set whole, never field by field.
	Atomic bool
	// ListType is "map", "set", "atomic" or empty.
	ListType string
	ListKeys []string
	// Default is the CRD's default or the +default marker. Most built-in defaults have no marker.
	Default *jsontree.Node
	// Immutable marks a field whose value a CRD's validation rule fixes, as self == oldSelf does.
	Immutable bool
	// FixedPresence marks a field that such a rule lets no update set or remove.
	FixedPresence bool
	// OmitsZero marks a field from which the API server drops false, 0 and "".
	OmitsZero bool
	Required  []string
	Enum      []string

	format  string  // as in OpenAPI: int32, byte, date-time
	limits  *limits // nil when there are none
	fromCRD bool    // validated by OpenAPI's rules, not by Go's decoder
}

// Child returns the schema of a field or map value, or nil when it is unknown.
func (s *Schema) Child(key string) *Schema {
	if s == nil {
		return nil
	}
	if field, ok := s.Fields[key]; ok {
		return field
	}
	return s.Values
}

// Item returns the schema of a list's items, or nil when it is unknown.
func (s *Schema) Item() *Schema {
	if s == nil {
		return nil
	}
	return s.Items
}

// Kind is a kind of object that can be created.
type Kind struct {
	Group, Kind, Resource string
	Namespaced            bool
	// Versions has the preferred one first.
	Versions []string

	typeNames []string  // of a built-in kind, by version
	schemas   []*Schema // of a custom kind, by version
}

// Schema returns the schema of a version, or of the preferred one when the
// version is unknown. A nil kind has none.
func (k *Kind) Schema(version string) *Schema {
	if k == nil || len(k.Versions) == 0 {
		return nil
	}
	at := 0
	for i, known := range k.Versions {
		if known == version {
			at = i
		}
	}
	if k.Custom() {
		return k.schemas[at]
	}
	return Named(k.typeNames[at])
}

// Custom reports whether the kind comes from a CRD.
func (k *Kind) Custom() bool { return k != nil && k.schemas != nil }
