package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/suggest"
)

// Position is a value that an expression reads, with its schema in each version of a kind. Nothing
// is known of the zero Position, nor of anything beneath it.
type Position struct {
	// name spells the way here for messages, as in object.spec.
	name    string
	schemas []*Schema
}

// PositionOf returns the position of a value that follows one of the schemas.
func PositionOf(name string, schemas ...*Schema) Position {
	saysNothing := func(s *Schema) bool { return s == nil || s.Type == Any }
	if slices.ContainsFunc(schemas, saysNothing) {
		return Position{}
	}
	return Position{name: name, schemas: schemas}
}

// Root returns the position of a whole object of the kind, which may be nil.
func (k *Kind) Root() Position {
	if k == nil {
		return Position{}
	}
	var schemas []*Schema
	for _, version := range k.Versions {
		schemas = append(schemas, k.Schema(version))
	}
	return PositionOf("", schemas...)
}

// Named returns the position under the name that an expression has for it.
func (p Position) Named(name string) Position {
	p.name = name
	return p
}

// Field descends into a map. If no version has the field, the fault says so and how to fix it.
func (p Position) Field(key string) (field Position, fault string) {
	var children []*Schema
	for _, s := range p.schemas {
		if child := s.Child(key); child != nil {
			children = append(children, child)
		} else if s.Open || s.Type == Object && len(s.Fields) == 0 {
			return Position{}, ""
		}
	}
	name := fmt.Sprintf("%s.%.*s", p.name, maxQuoted, key)
	if len(children) > 0 || len(p.schemas) == 0 {
		return PositionOf(name, children...), ""
	}
	return Position{}, "reads " + name + ", which the schema lacks: " + p.adviceFor(key)
}

func (p Position) adviceFor(key string) string {
	s := p.schemas[0]
	if s.Type == Array {
		return p.name + " is a list, so pick an item first"
	}
	if s.Type != Object {
		return p.name + " is " + s.Type.String() + ", so end the path there"
	}
	fields := slices.Sorted(maps.Keys(s.Fields))
	if near := suggest.Nearest(key, fields); len(near) > 0 {
		return "did you mean " + strings.Join(near, " or ") + "?"
	}
	for _, field := range fields {
		if field != "status" && s.Fields[field].Fields[key] != nil {
			return "did you mean " + field + "." + key + "?"
		}
	}
	if len(fields) <= maxListedFields {
		return "the fields there are " + strings.Join(fields, ", ")
	}
	return "see kubectl explain for the fields"
}

// Element descends to any item of a list, or to any value of a map with free keys.
func (p Position) Element() Position {
	elements := make([]*Schema, len(p.schemas))
	for i, s := range p.schemas {
		if s.Type == Array {
			elements[i] = s.Items
		} else if len(s.Fields) == 0 {
			elements[i] = s.Values
		}
	}
	return PositionOf(p.name+"[]", elements...)
}

// IsList reports whether the value is known to be a list.
func (p Position) IsList() bool {
	return len(p.schemas) > 0 && !slices.ContainsFunc(p.schemas, func(s *Schema) bool { return s.Type != Array })
}

// Or returns the position of a value that comes from either of two.
func (p Position) Or(other Position) Position {
	if len(p.schemas) == 0 || len(other.schemas) == 0 {
		return Position{}
	}
	p.schemas = slices.Clip(p.schemas)
	for _, s := range other.schemas {
		if !slices.Contains(p.schemas, s) {
			p.schemas = append(p.schemas, s)
		}
	}
	return p
}
