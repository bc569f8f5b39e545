package compile

import (
	"fmt"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Settings are what compiling needs to know of the cluster and the program. They never change.
type Settings struct {
	// ClusterName and ClusterLabels pick the overrides that run.
	ClusterName   string
	ClusterLabels map[string]string
	// Cluster is those two and the version as templates see them, in .cluster.
	Cluster *jsontree.Node
	// ClusterVersion is the API server's, such as v1.34.3, or empty if it is not known.
	ClusterVersion string
	// DefaultTolerationSeconds are those of the API server's default tolerations, or 0 for the usual ones.
	DefaultTolerationSeconds int
	// Server has that version with the server's own schemas and feature gates. It is nil if none is known.
	Server *kube.Server
	// Namespace is Undercoat's own, which holds the ConfigMaps with parameter sets.
	Namespace string
	// ReadConfigMaps are those that a configMap generator may name. Nil allows any.
	ReadConfigMaps []types.NamespacedName
	// ReservedAnnotations steer Undercoat itself, so no template may write them.
	ReservedAnnotations []string
	// Sandboxes has, for each kind on which a Pod template may be named, the path to its pod template.
	Sandboxes map[runtimeschema.GroupKind][]string
	// Functions are those that computed values can call.
	Functions *compute.Functions
	// Generators are a program's own, by name. Each takes its config as JSON.
	Generators map[string]func(config []byte) ([]map[string]string, error)
}

// CompilesLike reports whether a template that was compiled with the other settings, for an equal
// schema, holds with these too. Both must come from the same options, so only the API server can differ.
func (s *Settings) CompilesLike(other *Settings) bool {
	return s == other || s.ClusterVersion == other.ClusterVersion && s.Server.TreatsPodsLike(other.Server)
}

// runCustomGenerator calls one of the program's own generators.
func (s *Settings) runCustomGenerator(name string, config *jsontree.Node) ([]*jsontree.Node, error) {
	generate := s.Generators[name]
	if generate == nil {
		return nil, fmt.Errorf("this program has no generator %q: use another kind of generator", name)
	}
	sets, err := generate(config.Append(nil))
	nodes := make([]*jsontree.Node, len(sets))
	for i, set := range sets {
		nodes[i] = jsontree.Freeze(jsontree.FromStringMap(set))
	}
	return nodes, err
}
