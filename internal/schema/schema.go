// Package schema describes the shape of Kubernetes objects, built in or from a
// CRD, and checks partial objects against it.
package schema

import (
	"slices"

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
	// Newer marks a value that an API server's own schema has and the built-in ones do not.
	Newer bool
	// OmitsZero marks a field from which the API server drops false, 0 and "".
	OmitsZero bool
	Required  []string
	Enum      []string

	format  string  // as in OpenAPI: int32, byte, date-time
	limits  *limits // nil when there are none
	fromCRD bool    // validated by OpenAPI's rules, not by Go's decoder
	// lacking holds the Fields that an API server's own schema does not have.
	lacking []string
}

// ServerLacks reports whether a field is in the built-in schema and not in the API server's own.
func (s *Schema) ServerLacks(key string) bool { return s != nil && slices.Contains(s.lacking, key) }

// Prunes reports whether this is a map with fixed fields, of which the key is none.
func (s *Schema) Prunes(key string) bool {
	return s != nil && s.Type == Object && !s.Open && s.Child(key) == nil
}

// Takes reports whether the value has the schema's JSON type. Null fits anywhere, and nil takes anything.
func (s *Schema) Takes(value *jsontree.Node) bool { return s == nil || value.IsNull() || s.fits(value) }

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
	// onServer has the schema of each version that an API server serves. It is nil unless the kind is from an [OpenAPI].
	onServer map[string]*Schema
}

// Serves reports whether objects can be written in one of the kind's Versions, as far as is known.
func (k *Kind) Serves(version string) bool { return k.onServer == nil || k.onServer[version] != nil }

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
	if served := k.onServer[k.Versions[at]]; served != nil {
		return served
	}
	return Named(k.typeNames[at])
}

// Custom reports whether the kind comes from a CRD.
func (k *Kind) Custom() bool { return k != nil && k.schemas != nil }
