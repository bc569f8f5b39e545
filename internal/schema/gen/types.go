package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/schema/record"
)

// leaves are Go's own types, and those whose JSON does not follow from their declaration.
var leaves = map[string]record.Type{
	"string":  {Is: "string"},
	"bool":    {Is: "boolean"},
	"int32":   {Is: "integer", Format: "int32"},
	"int64":   {Is: "integer"},
	"float64": {Is: "number"},
	"[]byte":  {Is: "string", Format: "byte"},

	"k8s.io/apimachinery/pkg/api/resource.Quantity":   {Is: "quantity"},
	"k8s.io/apimachinery/pkg/util/intstr.IntOrString": {Is: "int-or-string", Format: "int32"},
	"k8s.io/apimachinery/pkg/runtime.RawExtension":    {Is: "any", Open: true},
	"k8s.io/apimachinery/pkg/types.UID":               {Is: "string"},
	"k8s.io/apimachinery/pkg/types.NodeName":          {Is: "string"},

	"meta/v1.Time":      {Is: "string", Format: "date-time"},
	"meta/v1.MicroTime": {Is: "string", Format: "micro-time"},
	"meta/v1.Duration":  {Is: "string", Format: "go-duration"},
	"meta/v1.FieldsV1":  {Is: "object", Open: true},

	"apiextensions/v1.JSON":                         {Is: "any", Open: true},
	"apiextensions/v1.JSONSchemaPropsOrArray":       {Is: "any", Open: true},
	"apiextensions/v1.JSONSchemaPropsOrBool":        {Is: "any", Open: true},
	"apiextensions/v1.JSONSchemaPropsOrStringArray": {Is: "any", Open: true},
}

// translator turns Go declarations into records.
type translator struct {
	packages map[string]*sourcePackage
	structs  map[string]*record.Type
}

func newTranslator(packages map[string]*sourcePackage) *translator {
	return &translator{packages: packages, structs: map[string]*record.Type{}}
}

// expression translates a type as it is written inside a declaration.
func (t *translator) expression(in *declaration, expr ast.Expr) (*record.Type, error) {
	if leaf, ok := leaves[types.ExprString(expr)]; ok {
		return &leaf, nil
	}
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return t.expression(in, expr.X)
	case *ast.ArrayType:
		items, err := t.expression(in, expr.Elt)
		return &record.Type{Is: "array", Items: items}, err
	case *ast.MapType:
		values, err := t.expression(in, expr.Value)
		return &record.Type{Is: "object", Values: values}, err
	case *ast.Ident:
		if d := in.pkg.types[expr.Name]; d != nil {
			return t.named(d)
		}
	case *ast.SelectorExpr:
		importPath := in.imports[types.ExprString(expr.X)]
		if leaf, ok := leaves[importPath+"."+expr.Sel.Name]; ok {
			return &leaf, nil
		}
		if p := t.packages[importPath]; p != nil && p.types[expr.Sel.Name] != nil {
			return t.named(p.types[expr.Sel.Name])
		}
	}
	return nil, fmt.Errorf("%s.%s uses the unknown type %s: add it to leaves", in.pkg.name, in.name, types.ExprString(expr))
}

func (t *translator) named(d *declaration) (*record.Type, error) {
	name := d.pkg.name + "." + d.name
	if leaf, ok := leaves[name]; ok {
		return &leaf, nil
	}
	structure, ok := d.expr.(*ast.StructType)
	if !ok {
		r, err := t.expression(d, d.expr)
		if err != nil {
			return nil, err
		}
		if d.markers.has("enum") {
			r.Enum = d.enum()
		}
		return r, applyMarkers(r, d.markers, d.pkg)
	}
	if t.structs[name] == nil {
		r := &record.Type{Is: "object", Atomic: d.markers.get("structType") == "atomic", Fields: map[string]*record.Type{}}
		t.structs[name] = r // before its fields, which may lead back to it
		for _, field := range structure.Fields.List {
			if err := t.addField(r, d, field); err != nil {
				return nil, err
			}
		}
		if err := correctRequired(name, r); err != nil {
			return nil, err
		}
	}
	return &record.Type{Is: name}, nil
}

func (t *translator) addField(parent *record.Type, in *declaration, field *ast.Field) error {
	var tag string
	if field.Tag != nil {
		tag = reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json")
	}
	key, options, _ := strings.Cut(tag, ",")
	if key == "-" || len(field.Names) > 0 && !field.Names[0].IsExported() {
		return nil
	}
	r, err := t.expression(in, field.Type)
	if err != nil {
		return err
	}
	if inline := t.structs[r.Is]; inline != nil && key == "" && len(field.Names) == 0 {
		maps.Copy(parent.Fields, inline.Fields)
		parent.Required = append(parent.Required, inline.Required...)
		return nil
	}
	if key == "" {
		return fmt.Errorf("%s.%s has a field with no JSON name", in.pkg.name, in.name)
	}
	m := markers{}.read(field.Doc)
	omitEmpty := strings.Contains(options, "omitempty")
	if m.has("required") || !omitEmpty && !m.has("optional") {
		parent.Required = append(parent.Required, key)
	}
	_, pointer := field.Type.(*ast.StarExpr)
	// Times, durations and quantities are structs, which omitempty never drops.
	scalar := slices.Contains([]string{"string", "integer", "number", "boolean"}, r.Is) &&
		slices.Contains([]string{"", "int32", "byte"}, r.Format)
	r.OmitsZero = omitEmpty && !pointer && scalar
	parent.Fields[key] = r
	return applyMarkers(r, m, in.pkg)
}

func applyMarkers(r *record.Type, m markers, p *sourcePackage) error {
	r.Atomic = r.Atomic || m.get("structType") == "atomic" || m.get("mapType") == "atomic"
	if r.Is == "array" {
		r.ListType = cmp.Or(m.get("listType"), m.get("k8s:listType"), r.ListType)
		if r.ListType == "map" {
			r.ListKeys = firstFilled(m["listMapKey"], m["k8s:listMapKey"], r.ListKeys)
		}
	}
	if !m.has("default") {
		return nil
	}
	r.Default = m.get("default")
	if constant, ok := strings.CutPrefix(r.Default, "ref("); ok {
		if text, ok := p.text(strings.TrimSuffix(constant, ")")); ok {
			r.Default = strconv.Quote(text)
		}
	}
	if !json.Valid([]byte(r.Default)) {
		return fmt.Errorf("%s: cannot read +default=%s", p.name, r.Default)
	}
	return nil
}

func firstFilled(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

// enum returns the type's constants, or none unless all can be read: a short
// list would refuse valid values.
func (d *declaration) enum() []string {
	var values []string
	for _, constant := range d.pkg.byType[d.name] {
		text, ok := d.pkg.text(constant)
		if !ok {
			return nil
		}
		if text != "" {
			values = append(values, text)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
