package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// OpenAPI holds built-in kinds as one API server has them. It is immutable, and nil knows no kind.
//
// Each schema is the built-in one with the server's newer fields added, and with a note of the fields
// that the server lacks. A type in which the two agree is the built-in one itself, and takes no memory.
type OpenAPI struct{ kinds map[*Kind]*Kind }

// ParseOpenAPI reads built-in kinds from an API server's OpenAPI v3 documents, one for each version
// of a group. The result holds no reference to the documents.
func ParseOpenAPI(kinds []*Kind, documents ...[]byte) (*OpenAPI, error) {
	o := overlay{definitions: map[string]*openAPI{}, finished: map[definitionUse]*Schema{}}
	for _, data := range documents {
		var document struct {
			Components struct{ Schemas map[string]*openAPI }
		}
		if err := json.Unmarshal(data, &document); err != nil {
			return nil, fmt.Errorf("not a valid OpenAPI v3 document: %w", err)
		}
		maps.Copy(o.definitions, document.Components.Schemas)
	}
	maps.DeleteFunc(o.definitions, func(_ string, definition *openAPI) bool { return definition == nil })
	parsed := &OpenAPI{kinds: map[*Kind]*Kind{}}
	for _, builtin := range kinds {
		if kind := o.kind(builtin); len(kind.onServer) > 0 {
			parsed.kinds[builtin] = kind
		}
	}
	return parsed, nil
}

// Kind returns a built-in kind as the server has it, or as it is if the documents did not describe it.
func (o *OpenAPI) Kind(builtin *Kind) *Kind {
	if o == nil {
		return builtin
	}
	return cmp.Or(o.kinds[builtin], builtin)
}

// overlay lays an API server's definitions over the built-in schemas.
type overlay struct {
	definitions map[string]*openAPI
	finished    map[definitionUse]*Schema
}

// definitionUse is a definition's name, with the built-in schema at the place that refers to it.
type definitionUse struct {
	name    string
	builtin *Schema
}

func (o *overlay) kind(builtin *Kind) *Kind {
	kind := *builtin
	kind.Versions, kind.onServer = slices.Clone(builtin.Versions), map[string]*Schema{}
	for _, name := range slices.Sorted(maps.Keys(o.definitions)) {
		for _, served := range o.definitions[name].Kinds {
			if served.Group != kind.Group || served.Kind != kind.Kind {
				continue
			}
			kind.onServer[served.Version] = o.named(nil, name)
			if !slices.Contains(kind.Versions, served.Version) {
				kind.Versions = append(kind.Versions, served.Version)
			}
		}
	}
	return &kind
}

// named takes a name such as io.k8s.api.core.v1.PodSpec. The built-in schema is nil at a new field.
func (o *overlay) named(builtin *Schema, name string) *Schema {
	if builtin == nil {
		switch typeName := builtinName(name); typeName {
		case "api/resource.Quantity":
			return &Schema{Type: Quantity}
		case "util/intstr.IntOrString":
			return &Schema{Type: IntOrString}
		default:
			builtin = Named(typeName)
		}
	}
	key := definitionUse{name, builtin}
	if o.finished[key] == nil {
		// The first value stands wherever the type contains itself.
		o.finished[key] = cmp.Or(builtin, &Schema{})
		o.finished[key] = o.schema(builtin, o.definitions[name])
	}
	return o.finished[key]
}

// builtinName turns io.k8s.api.core.v1.PodSpec into core/v1.PodSpec.
func builtinName(name string) string {
	parts := strings.Split(name, ".")
	if len(parts) < 3 {
		return name
	}
	parts = parts[len(parts)-3:]
	return parts[0] + "/" + parts[1] + "." + parts[2]
}

func (o *overlay) schema(builtin *Schema, served *openAPI) *Schema {
	switch {
	case served == nil:
		return cmp.Or(builtin, &Schema{})
	case len(served.AllOf) == 1: // This is how a reference is given a description.
		return o.schema(builtin, served.AllOf[0])
	case served.Ref != "":
		return o.named(builtin, path.Base(served.Ref))
	case builtin == nil:
		return o.newSchema(served)
	}
	s := *builtin
	if builtin.Items != nil {
		s.Items = o.schema(builtin.Items, served.Items)
	}
	if builtin.Values != nil && served.AdditionalProperties != nil {
		s.Values = o.schema(builtin.Values, served.AdditionalProperties.schema)
	}
	if len(builtin.Enum) > 0 {
		s.Enum = withChoices(builtin.Enum, served.Enum)
	}
	if builtin.Fields != nil && len(served.Properties) > 0 {
		s.Fields = maps.Clone(builtin.Fields)
		for key, property := range served.Properties {
			s.Fields[key] = o.schema(builtin.Fields[key], property)
		}
		// The order is fixed, so that reading the same document again gives an equal schema.
		for _, key := range slices.Sorted(maps.Keys(builtin.Fields)) {
			if _, ok := served.Properties[key]; !ok {
				s.lacking = append(s.lacking, key)
			}
		}
	}
	if s.Items == builtin.Items && s.Values == builtin.Values && len(s.Enum) == len(builtin.Enum) &&
		len(s.lacking) == 0 && maps.Equal(s.Fields, builtin.Fields) {
		return builtin
	}
	return &s
}

// newSchema describes a value that is newer than this build. It takes no defaults and no required
// fields from the document, where both follow from the Go types and not from what the server does.
func (o *overlay) newSchema(served *openAPI) *Schema {
	s := &Schema{
		Type: served.valueType(), Atomic: served.MapType == "atomic", ListType: served.ListType,
		ListKeys: served.ListKeys, Enum: withChoices(nil, served.Enum), format: served.Format, Newer: true,
	}
	switch {
	case s.Type == Array:
		s.Items = o.schema(nil, served.Items)
	case served.AdditionalProperties != nil:
		s.Values = o.schema(nil, served.AdditionalProperties.schema)
	case len(served.Properties) > 0:
		s.Fields = make(map[string]*Schema, len(served.Properties))
		for key, property := range served.Properties {
			s.Fields[key] = o.schema(nil, property)
		}
	default:
		s.Open = s.Type == Object
	}
	return s
}

// withChoices adds the strings of a served enum that are not known yet.
func withChoices(known []string, served []json.RawMessage) []string {
	choices := slices.Clip(known)
	for _, raw := range served {
		var choice string
		if json.Unmarshal(raw, &choice) == nil && !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	return choices
}
