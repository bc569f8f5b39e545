// Package kube holds what Kubernetes knows about its objects and no schema says, as tables:
// a new field is one row. lists.go says how lists join, choices.go which maps are never mixed,
// defaults.go what the API server fills in, immutable_rules.go what an update cannot change, and
// holders.go which kinds hold a pod template.
// A Shape looks them up for one position in an object.
package kube

import (
	"sync"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// PodSpecType is the name of the pod spec in the built-in schema.
const PodSpecType = "core/v1.PodSpec"

var (
	podSpecSchema     = sync.OnceValue(func() *schema.Schema { return schema.Named(PodSpecType) })
	podTemplateSchema = sync.OnceValue(func() *schema.Schema { return schema.Named("core/v1.PodTemplateSpec") })
)

// FieldID is how the tables name a field: by the built-in type that has it, such as core/v1.Container.
type FieldID struct{ Owner, Name string }

// Shape is a position in an object, with everything that is known about it.
// The zero Shape knows nothing.
type Shape struct {
	rules             *schema.Schema // inside a pod spec always the built-in schema, whatever the kind
	served            *schema.Schema // the kind's own schema
	field             FieldID
	keyed             *ListKeys
	server            *Server
	kind              string
	builtin           bool
	inPod             bool
	isLabel, onlyText bool
}

// ShapeOf returns the root of a kind, which may be nil for one that is not known.
func ShapeOf(kind *schema.Kind, version string) Shape {
	if kind == nil {
		return Shape{}
	}
	root := kind.Schema(version)
	return Shape{rules: root, served: root, kind: kind.Kind, builtin: !kind.Custom()}
}

// Schema returns the schema that values here follow, or nil.
func (s Shape) Schema() *schema.Schema { return s.rules }

// WithListKeys returns the root with these keys for its lists.
func (s Shape) WithListKeys(keys *ListKeys) Shape {
	s.keyed = keys
	return s
}

// WithServer returns the root with what is known of the cluster's API server.
func (s Shape) WithServer(server *Server) Shape {
	s.server = server
	return s
}

// Server returns what is known of the cluster's API server, which may be nil.
func (s Shape) Server() *Server { return s.server }

// IsPodSpec reports whether this position is a pod spec.
func (s Shape) IsPodSpec() bool { return s.TypeName() == PodSpecType }

// FieldID returns the field that this position is. It is zero for the root and for a list's item.
func (s Shape) FieldID() FieldID { return s.field }

// Kind returns the kind of the object that this position is in, such as Deployment.
func (s Shape) Kind() string { return s.kind }

// IsBuiltin reports whether the object's kind is one of Kubernetes' own.
func (s Shape) IsBuiltin() bool { return s.builtin }

// InPod reports whether this position is a pod spec or is inside one.
func (s Shape) InPod() bool { return s.inPod }

// Served returns what the kind's own schema says of this position, or nil. It differs from Schema
// where a CRD has its own copy of a built-in type.
func (s Shape) Served() *schema.Schema { return s.served }

// TypeName returns the name of the built-in type at this position, or "" if it has none. An ephemeral
// container counts as a container, so that the tables' rows for one hold for both.
func (s Shape) TypeName() string { return typeName(s.rules) }

func typeName(rules *schema.Schema) string {
	if rules == nil {
		return ""
	}
	if rules.Name == "core/v1.EphemeralContainer" {
		return "core/v1.Container"
	}
	return rules.Name
}

// Field descends into a map.
func (s Shape) Field(key string) Shape {
	s.enterField(key)
	return s
}

// Item descends into a list.
func (s Shape) Item() Shape {
	s.field, s.keyed = FieldID{}, s.keyed.step(Star)
	s.rules, s.served = s.rules.Item(), s.served.Item()
	s.settleRules()
	return s
}

// enterField is Field in place. A request takes hundreds of steps, and a Shape is large to copy.
func (s *Shape) enterField(key string) {
	s.isLabel = s.field.Name == "labels" && s.field.Owner == "meta/v1.ObjectMeta" || s.field.Name == "nodeSelector" && s.field.Owner == PodSpecType
	s.field.Owner, s.field.Name, s.keyed = typeName(s.rules), key, s.keyed.step(key)
	if s.rules == s.served {
		s.rules = s.rules.Child(key)
		s.served = s.rules
	} else {
		s.rules, s.served = s.rules.Child(key), s.served.Child(key)
	}
	s.settleRules()
}

// settleRules finishes a step down. It swaps a CRD's copy of a built-in type for the type itself, so
// that the tables apply to it.
func (s *Shape) settleRules() {
	switch {
	case s.rules == nil:
		s.rules = s.served
	case s.inPod:
		// The pod spec was swapped whole.
	case s.rules.Name == PodSpecType || !s.builtin && describesPodSpec(s.rules):
		s.rules, s.inPod = s.server.podSpecSchema(), true
	case !s.builtin && s.rules.Name == "":
		s.rules = asBuiltin(s.rules)
	}
}

// copiedTypes are built-in types that CRDs embed, each with a field that gives it away.
var copiedTypes = []FieldID{
	{"core/v1.SeccompProfile", "localhostProfile"},
	{"core/v1.Probe", "failureThreshold"},
	{"core/v1.LifecycleHandler", "httpGet"},
	{"core/v1.ResourceRequirements", "limits"},
	{"batch/v1.JobSpec", "completionMode"},
}

// asBuiltin returns the built-in type of which a CRD's schema is a copy, or else the schema.
func asBuiltin(s *schema.Schema) *schema.Schema {
	for _, copied := range copiedTypes {
		if s.Fields[copied.Name] == nil {
			continue
		}
		if builtin := schema.Named(copied.Owner); isCopyOf(s, builtin) {
			return builtin
		}
	}
	return s
}

// isCopyOf reports whether s has more than half of the built-in type's fields, and no others.
// A CRD may have been built against an older Kubernetes.
func isCopyOf(s, builtin *schema.Schema) bool {
	for name := range s.Fields {
		if builtin.Fields[name] == nil {
			return false
		}
	}
	return len(s.Fields)*2 > len(builtin.Fields)
}

// Seeing refines the shape by a value found there: a schemaless map may be a pod spec.
func (s Shape) Seeing(value *jsontree.Node) Shape {
	if !s.inPod && !s.onlyText && s.schemaless() && holdsContainers(value) {
		s.rules, s.inPod = s.server.podSpecSchema(), true
	}
	return s
}

// AsPodTemplate declares that this position is a pod template, whatever its schema says.
func (s Shape) AsPodTemplate() Shape {
	s.rules = podTemplateSchema()
	return s
}

func (s Shape) schemaless() bool {
	return s.rules == nil || s.rules.Type == schema.Any || s.rules.Open && len(s.rules.Fields) == 0
}

// describesPodSpec tells a CRD's copy of PodSpec, perhaps with a few fields of its own, from an
// operator's spec that merely has containers too.
func describesPodSpec(s *schema.Schema) bool {
	if s.Fields["containers"].Item().Child("name") == nil {
		return false
	}
	shared := 0
	for name := range s.Fields {
		if podSpecSchema().Fields[name] != nil {
			shared++
		}
	}
	return shared*4 >= len(s.Fields)*3
}

func holdsContainers(value *jsontree.Node) bool {
	for _, list := range []string{"containers", "initContainers"} {
		if items := value.Get(list).Items(); len(items) > 0 && items[0].Get("name").Kind() == jsontree.String {
			return true
		}
	}
	return false
}

// Absent reports whether a value here counts as not set.
func (s Shape) Absent(value *jsontree.Node) bool {
	return value.IsNull() || s.builtin && value.Kind() == jsontree.Array && value.Len() == 0
}
