package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// quantityMark is the part of controller-gen's pattern for quantities that all its releases share.
const quantityMark = `([KMGTPE]i)|[numkMGTPE]`

type crd struct {
	Spec struct {
		Group    string
		Scope    string
		Names    struct{ Kind, Plural string }
		Versions []crdVersion
	}
}

type crdVersion struct {
	Name   string
	Served bool
	Schema struct{ OpenAPIV3Schema *openAPI }
}

// openAPI is the part of an OpenAPI schema that is kept. Descriptions, most of its size, are not.
type openAPI struct {
	Properties           map[string]*openAPI
	Items                *openAPI
	AdditionalProperties *boolOrOpenAPI
	Default              json.RawMessage
	Enum                 []json.RawMessage
	Required             []string
	ListKeys             []string `json:"x-kubernetes-list-map-keys"`
	Minimum, Maximum     *float64
	Validations          []struct{ Rule string } `json:"x-kubernetes-validations"`
	keywords

	// Only an API server's own documents use these three.
	Ref   string `json:"$ref"`
	AllOf []*openAPI
	Kinds []struct{ Group, Version, Kind string } `json:"x-kubernetes-group-version-kind"`
}

// keywords are the parts of a schema that == can compare.
type keywords struct {
	Type, Format, Pattern              string
	MinLength, MaxLength               int
	ExclusiveMinimum, ExclusiveMaximum bool
	ListType                           string `json:"x-kubernetes-list-type"`
	MapType                            string `json:"x-kubernetes-map-type"`
	IntOrString                        bool   `json:"x-kubernetes-int-or-string"`
	PreserveUnknown                    bool   `json:"x-kubernetes-preserve-unknown-fields"`
	EmbeddedResource                   bool   `json:"x-kubernetes-embedded-resource"`

	// These come from the validation rules of the schema itself, or of one above it.
	immutable, fixedPresence bool
}

type boolOrOpenAPI struct {
	allowed bool
	schema  *openAPI
}

func (b *boolOrOpenAPI) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, &b.schema)
	}
	return json.Unmarshal(data, &b.allowed)
}

// FromCRD returns the kind that a CustomResourceDefinition defines, with its
// served versions. The result holds no reference to crdJSON.
func FromCRD(crdJSON []byte) (*Kind, error) {
	var definition crd
	if err := json.Unmarshal(crdJSON, &definition); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
			return nil, fmt.Errorf("not a valid CRD: %s cannot be of type %s", strings.ToLower(mismatch.Field), mismatch.Value)
		}
		return nil, fmt.Errorf("not a valid CRD: %w", err)
	}
	spec := definition.Spec
	if spec.Group == "" || spec.Names.Kind == "" {
		return nil, errors.New("not a valid CRD: it needs spec.group and spec.names.kind")
	}
	served := slices.DeleteFunc(spec.Versions, func(v crdVersion) bool { return !v.Served })
	if len(served) == 0 {
		return nil, fmt.Errorf("the CRD of %s.%s serves no version: set served: true on one of spec.versions", spec.Names.Kind, spec.Group)
	}
	slices.SortStableFunc(served, func(a, b crdVersion) int { return version.CompareKubeAwareVersionStrings(b.Name, a.Name) })

	k := &Kind{Group: spec.Group, Kind: spec.Names.Kind, Resource: spec.Names.Plural, Namespaced: spec.Scope != "Cluster"}
	b := crdBuilder{shared: map[identity]*Schema{}, numbers: map[*Schema]int{}}
	for _, v := range served {
		root := v.Schema.OpenAPIV3Schema
		if root == nil {
			root = &openAPI{keywords: keywords{PreserveUnknown: true}}
		}
		root.EmbeddedResource = true
		k.Versions = append(k.Versions, v.Name)
		k.schemas = append(k.schemas, b.build(root))
	}
	if b.err != nil {
		return nil, fmt.Errorf("the CRD of %s.%s has a bad default or enum: %w", k.Kind, k.Group, b.err)
	}
	return k, nil
}

// crdBuilder keeps one copy of equal schemas: a CRD repeats the container and
// the pod spec many times over.
type crdBuilder struct {
	shared  map[identity]*Schema
	numbers map[*Schema]int
	err     error
}

type identity struct {
	keywords      keywords
	items, values *Schema
	open          bool
	rest          string
}

func (b *crdBuilder) build(o *openAPI) *Schema {
	if o == nil {
		return nil
	}
	// This can mark fields beneath, so it comes before they are built and shared.
	o.markImmutable()
	s := Schema{
		Immutable: o.immutable, FixedPresence: o.fixedPresence,
		Type: o.valueType(), Items: b.build(o.Items), Open: o.PreserveUnknown, Atomic: o.MapType == "atomic",
		ListType: o.ListType, ListKeys: o.ListKeys, Required: o.Required, format: o.Format, fromCRD: true,
	}
	if extra := o.AdditionalProperties; extra != nil {
		s.Values, s.Open = b.build(extra.schema), s.Open || extra.allowed
	}
	s.Fields = b.fields(o)
	id := identity{o.keywords, s.Items, s.Values, s.Open, b.describe(o, s.Fields)}
	if same, ok := b.shared[id]; ok {
		return same
	}
	if value := b.parse(o.Default); !value.IsNull() {
		s.Default = jsontree.Freeze(value)
	}
	for _, raw := range o.Enum {
		if value := b.parse(raw); isScalar(value) {
			s.Enum = append(s.Enum, value.Text())
		}
	}
	s.limits = limitsOf(o)
	kept := new(s)
	b.shared[id], b.numbers[kept] = kept, len(b.numbers)+1
	return kept
}

func (b *crdBuilder) fields(o *openAPI) map[string]*Schema {
	if len(o.Properties) == 0 && !o.EmbeddedResource {
		return nil
	}
	fields := make(map[string]*Schema, len(o.Properties))
	for key, property := range o.Properties {
		if property == nil {
			property = &openAPI{}
		}
		fields[key] = b.build(property)
	}
	if o.EmbeddedResource {
		for _, key := range []string{"apiVersion", "kind"} {
			if fields[key] == nil {
				fields[key] = b.build(&openAPI{keywords: keywords{Type: "string"}})
			}
		}
		fields["metadata"] = Named("meta/v1.ObjectMeta")
	}
	return fields
}

// describe spells out the parts of a schema that == cannot compare.
func (b *crdBuilder) describe(o *openAPI, fields map[string]*Schema) string {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		text = strconv.AppendInt(jsontree.AppendQuoted(text, key), int64(b.numbers[fields[key]]), 10)
	}
	if len(o.Default)+len(o.Enum)+len(o.Required)+len(o.ListKeys) > 0 {
		text = fmt.Appendf(text, " %q %q %q %q", o.Default, o.Enum, o.Required, o.ListKeys)
	}
	if o.Minimum != nil {
		text = fmt.Append(text, " from ", *o.Minimum)
	}
	if o.Maximum != nil {
		text = fmt.Append(text, " to ", *o.Maximum)
	}
	return string(text)
}

func (b *crdBuilder) parse(raw json.RawMessage) *jsontree.Node {
	if len(raw) == 0 {
		return nil
	}
	value, err := jsontree.Parse(raw)
	if err != nil {
		b.err = err
	}
	return value
}

func (o *openAPI) valueType() Type {
	switch {
	case o.IntOrString && strings.Contains(o.Pattern, quantityMark):
		return Quantity
	case o.IntOrString:
		return IntOrString
	case o.EmbeddedResource, o.Type == "" && len(o.Properties) > 0:
		return Object
	}
	return typesByName[o.Type]
}
