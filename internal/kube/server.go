package kube

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Server is what is known of one cluster's API server. It is immutable. A nil Server stands for one
// of no known version that keeps every field of the built-in schemas.
type Server struct {
	version       *version.Version
	openAPI       *schema.OpenAPI
	podSpec       *schema.Schema
	disabledGates []string
}

// NewServer takes the names of the [Gates] that are off. Any argument may be nil.
func NewServer(v *version.Version, openAPI *schema.OpenAPI, disabledGates []string) *Server {
	pod := openAPI.Kind(schema.Builtin(Pod.Group, Pod.Kind))
	return &Server{version: v, openAPI: openAPI, podSpec: pod.Schema("").Child("spec"), disabledGates: disabledGates}
}

// Builtin returns a built-in kind as the server has it, or nil.
func (s *Server) Builtin(group, kind string) *schema.Kind {
	if s == nil {
		return schema.Builtin(group, kind)
	}
	return s.openAPI.Kind(schema.Builtin(group, kind))
}

// TreatsPodsLike reports whether two servers differ at most in the schemas of kinds other than Pods.
func (s *Server) TreatsPodsLike(other *Server) bool {
	if s == nil || other == nil {
		return s == other
	}
	return reflect.DeepEqual(s.version, other.version) && slices.Equal(s.disabledGates, other.disabledGates) && reflect.DeepEqual(s.podSpec, other.podSpec)
}

func (s *Server) podSpecSchema() *schema.Schema {
	if s == nil || s.podSpec == nil {
		return podSpecSchema()
	}
	return s.podSpec
}

// disabledGateOf returns the name of the gate that makes the server drop a field, or "".
func (s *Server) disabledGateOf(field FieldID) string {
	if name := gatesByField()[field]; s != nil && slices.Contains(s.disabledGates, name) {
		return name
	}
	return ""
}

var derivesLateSince = version.MajorMinor(1, 37)

// DerivesPodResourcesLate reports whether the server derives pod-level requests and limits after
// admission, from the Pod with its templates. Earlier versions derive them from the Pod as it was sent.
func (s *Server) DerivesPodResourcesLate() bool {
	return s != nil && s.version != nil && s.version.AtLeast(derivesLateSince)
}
