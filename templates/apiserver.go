package templates

import (
	"cmp"
	"fmt"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// APIServer is what has been read from a cluster's API server. Any part may be missing.
type APIServer struct {
	// Version is such as v1.34.3. [Options.ClusterVersion] wins over it.
	Version string
	// OpenAPI takes the place of the built-in schemas, for the kinds that it has.
	OpenAPI *OpenAPI
	// DisabledGates names the feature gates that are off, such as ImageVolume.
	DisabledGates []string
}

func (s *APIServer) equal(other *APIServer) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.Version == other.Version && s.OpenAPI == other.OpenAPI && slices.Equal(s.DisabledGates, other.DisabledGates)
}

// OpenAPI is what the engine keeps of an API server's own schemas.
type OpenAPI struct{ kinds *schema.OpenAPI }

// ParseOpenAPI reads Pods and the given built-in kinds from the JSON documents under an API server's
// /openapi/v3. Give every version of their groups: one that is missing counts as not served.
func ParseOpenAPI(kinds []runtimeschema.GroupKind, documents ...[]byte) (*OpenAPI, error) {
	var builtins []*schema.Kind
	for _, kind := range append(slices.Clip(kinds), kube.Pod) {
		if builtin := schema.Builtin(kind.Group, kind.Kind); builtin != nil {
			builtins = append(builtins, builtin)
		}
	}
	parsed, err := schema.ParseOpenAPI(builtins, documents...)
	if err != nil {
		return nil, err
	}
	return &OpenAPI{kinds: parsed}, nil
}

// settingsFor returns the options' settings with what is known of the API server. With none to ask,
// the feature gates are the defaults of the options' version, if they give one.
func settingsFor(fromOptions *compile.Settings, server *APIServer) *compile.Settings {
	if server == nil && fromOptions.ClusterVersion == "" {
		return fromOptions
	}
	settings, known := *fromOptions, cmp.Or(server, &APIServer{})
	settings.ClusterVersion = cmp.Or(fromOptions.ClusterVersion, known.Version)
	// The options have been checked, and a server's version that cannot be parsed counts as unknown.
	parsed, _ := version.ParseGeneric(settings.ClusterVersion)
	if parsed != nil {
		// To semverCompare, a vendor's suffix as in v1.34.3-eks-1 would be a pre-release, which no plain range holds.
		release := fmt.Sprintf("v%d.%d.%d", parsed.Major(), parsed.Minor(), parsed.Patch())
		settings.Cluster = jsontree.Freeze(settings.Cluster.With("version", jsontree.NewString(release)))
	}
	gates := known.DisabledGates
	if server == nil {
		gates = kube.GatesOffByDefault(parsed)
	}
	settings.Server = kube.NewServer(parsed, cmp.Or(known.OpenAPI, &OpenAPI{}).kinds, gates)
	return &settings
}
