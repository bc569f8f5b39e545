package source

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// resourceSchema does for a template in a file what the CRD does for one in a cluster.
var resourceSchema = sync.OnceValue(func() *schema.Schema {
	return &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{
		"apiVersion": {}, "kind": {}, "status": {},
		"metadata": schema.Named("meta/v1.ObjectMeta"),
		"spec":     schemaOf(reflect.TypeFor[v1alpha1.TemplateSpec]()),
	}}
})

// GeneratorSchema describes one generator. Nested generators are free-form in the CRD, so they are
// checked against this when they are compiled.
var GeneratorSchema = sync.OnceValue(func() *schema.Schema { return schemaOf(reflect.TypeFor[v1alpha1.Generator]()) })

// schemaOf derives a schema from a type of package v1alpha1, so that a new field needs no entry here.
func schemaOf(t reflect.Type) *schema.Schema {
	switch t {
	case reflect.TypeFor[runtime.RawExtension]():
		return &schema.Schema{Type: schema.Object, Open: true}
	case reflect.TypeFor[json.RawMessage]():
		return &schema.Schema{}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return &schema.Schema{Type: schema.Array, Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &schema.Schema{Type: schema.Object, Values: schemaOf(t.Elem())}
	case reflect.Bool:
		return &schema.Schema{Type: schema.Boolean}
	case reflect.Struct:
		s := &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{}}
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			s.Fields[name] = schemaOf(field.Type)
		}
		return s
	default:
		return &schema.Schema{Type: schema.String}
	}
}
