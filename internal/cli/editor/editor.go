// Package editor writes the JSON Schema that gives editors completion in template files.
package editor

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/cli/cases"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// placeholder matches what a template may hold in place of any scalar: a computed value, or "*".
const placeholder = `\{\{|^\*$`

// choices are the values of the API's enumerated fields. A test holds them to the CRD.
var choices = map[string][]string{
	"mode": {"Apply", "Audit"}, "behavior": {"Create", "Merge", "Replace"}, "lists": {"Merge", "Replace"},
	"failurePolicy": {"Fail", "Ignore"}, "op": {"add", "remove", "replace", "test"}, "onUpdate": {"Keep", "Apply", "Ignore"},
}

// node is a schema of JSON Schema's draft 7, the newest that every editor reads.
type node struct {
	Draft       string           `json:"$schema,omitempty"`
	Ref         string           `json:"$ref,omitempty"`
	Type        []string         `json:"type,omitempty"`
	Enum        []string         `json:"enum,omitempty"`
	Pattern     string           `json:"pattern,omitempty"`
	Required    []string         `json:"required,omitempty"`
	Properties  fields           `json:"properties,omitempty"`
	Others      any              `json:"additionalProperties,omitempty"` // false or a *node
	Items       *node            `json:"items,omitempty"`
	Contains    *node            `json:"contains,omitempty"`
	Not         *node            `json:"not,omitempty"`
	AnyOf       []*node          `json:"anyOf,omitempty"`
	AllOf       []*node          `json:"allOf,omitempty"`
	If          *node            `json:"if,omitempty"`
	Then        *node            `json:"then,omitempty"`
	Definitions map[string]*node `json:"definitions,omitempty"`
}

type fields = map[string]*node

type definitions map[string]*node

// Schema describes templates and test cases. Inside template, it follows the target: any built-in
// kind, or one of the custom ones.
func Schema(custom []*schema.Kind) ([]byte, error) {
	d := definitions{}
	kinds := slices.Clone(custom)
	for _, name := range schema.BuiltinKinds() {
		kind, group, _ := strings.Cut(name, ".")
		kinds = append(kinds, schema.Builtin(group, kind))
	}
	spec := d.ofType(reflect.TypeFor[v1alpha1.TemplateSpec]())
	byTarget := []*node{spec}
	for _, kind := range kinds {
		template := d.of(kind.Schema(""))
		withTemplates := &node{Items: &node{Properties: fields{"template": template}}}
		shaped := fields{"template": template, "generators": withTemplates, "overrides": withTemplates}
		byTarget = append(byTarget, &node{If: targets(kind), Then: &node{Properties: shaped}})
	}
	specOf := func(spec *node, kinds ...string) *node {
		return &node{If: has("kind", &node{Enum: kinds}), Then: &node{Properties: fields{
			"apiVersion": {Enum: []string{v1alpha1.GroupVersion.String()}},
			"metadata":   d.of(schema.Named("meta/v1.ObjectMeta")),
			"spec":       spec,
		}}}
	}
	// Other documents stay valid, since Namespaces and CRDs share files with templates.
	suggest := func(values ...string) *node { return &node{AnyOf: []*node{{Enum: values}, {Type: []string{"string"}}}} }
	return json.MarshalIndent(&node{
		Draft: "http://json-schema.org/draft-07/schema#",
		Properties: fields{
			"apiVersion": suggest(v1alpha1.GroupVersion.String()),
			"kind":       suggest("ClusterBaseTemplate", "BaseTemplate", cases.Kind),
		},
		AllOf: []*node{
			specOf(&node{AllOf: byTarget}, "ClusterBaseTemplate", "BaseTemplate"),
			specOf(d.of(cases.SpecSchema()), cases.Kind),
		},
		Definitions: d,
	}, "", "  ")
}

func has(key string, value *node) *node {
	return &node{Required: []string{key}, Properties: fields{key: value}}
}

// targets holds for the spec of a template that has the kind among its targets.
func targets(kind *schema.Kind) *node {
	target := has("kind", &node{Enum: []string{kind.Kind}})
	target.Properties["group"] = &node{Enum: []string{kind.Group}}
	if kind.Group != "" {
		target.Required = append(target.Required, "group")
	}
	ways := []*node{has("target", target), has("targets", &node{Type: []string{"array"}, Contains: target})}
	if kind.Group == "" && kind.Kind == "Pod" {
		ways = append(ways, &node{Not: &node{AnyOf: []*node{has("target", &node{Type: []string{"object"}}), has("targets", &node{Type: []string{"array"}})}}})
	}
	return &node{AnyOf: ways}
}

// define builds a named schema once, also one that contains itself.
func (d definitions) define(name string, build func() *node) *node {
	name = strings.ReplaceAll(name, "/", ".")
	if d[name] == nil {
		d[name] = &node{}
		d[name] = build()
	}
	return &node{Ref: "#/definitions/" + name}
}

// of describes a partial value: nothing is required, and null is allowed anywhere.
func (d definitions) of(s *schema.Schema) *node {
	if s == nil {
		return &node{}
	}
	switch s.Type {
	case schema.Object:
		if s.Name != "" {
			return d.define(s.Name, func() *node { return d.ofMap(s) })
		}
		return d.ofMap(s)
	case schema.Array:
		return &node{Type: []string{"array", "null"}, Items: d.of(s.Items)}
	case schema.String:
		if len(s.Enum) > 0 {
			return &node{AnyOf: []*node{{Enum: s.Enum}, {Type: []string{"string", "null"}, Pattern: placeholder + "|^$"}}}
		}
		return &node{Type: []string{"string", "null"}}
	case schema.Integer, schema.Number, schema.Boolean:
		name := map[schema.Type]string{schema.Integer: "integer", schema.Number: "number", schema.Boolean: "boolean"}[s.Type]
		return &node{Type: []string{name, "string", "null"}, Pattern: placeholder}
	case schema.IntOrString, schema.Quantity:
		return &node{Type: []string{"number", "string", "null"}}
	default:
		return &node{}
	}
}

func (d definitions) ofMap(s *schema.Schema) *node {
	n := &node{Type: []string{"object", "null"}, Properties: fields{}}
	for key, field := range s.Fields {
		n.Properties[key] = d.of(field)
	}
	if s.Values != nil {
		n.Others = d.of(s.Values)
	} else if !s.Open && len(s.Fields) > 0 {
		n.Others = false
	}
	return n
}

// ofType describes a Go type of Undercoat's own API.
func (d definitions) ofType(t reflect.Type) *node {
	switch {
	case t == reflect.TypeFor[runtime.RawExtension](), t == reflect.TypeFor[json.RawMessage]():
		return &node{}
	case t.Kind() == reflect.Pointer:
		return d.ofType(t.Elem())
	case t.Kind() == reflect.Slice:
		return &node{Type: []string{"array", "null"}, Items: d.ofType(t.Elem())}
	case t.Kind() == reflect.Map:
		return &node{Type: []string{"object", "null"}, Others: d.ofType(t.Elem())}
	case t.Kind() == reflect.Bool:
		return &node{Type: []string{"boolean"}}
	case t.Kind() == reflect.Struct:
		return d.define("undercoat."+t.Name(), func() *node { return d.ofStruct(t) })
	default:
		return &node{Type: []string{"string"}}
	}
}

func (d definitions) ofStruct(t reflect.Type) *node {
	n := &node{Type: []string{"object", "null"}, Properties: fields{}, Others: false}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fieldType := field.Type
		if name == "generators" { // a CRD cannot nest them, so the API leaves the inner ones untyped
			fieldType = reflect.TypeFor[[]v1alpha1.Generator]()
		}
		property := d.ofType(fieldType)
		property.Enum = choices[name]
		n.Properties[name] = property
	}
	return n
}
