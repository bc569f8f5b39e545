package kube

import "github.com/undercoat-dev/undercoat/internal/jsontree"

// wholeTypes are one choice each: two halves are never mixed.
var wholeTypes = map[string]bool{
	"core/v1.LifecycleHandler":          true,
	"core/v1.SeccompProfile":            true,
	"core/v1.AppArmorProfile":           true,
	"meta/v1.LabelSelector":             true,
	"core/v1.TypedObjectReference":      true,
	"core/v1.TypedLocalObjectReference": true,
	"networking/v1.IngressBackend":      true,
}

// wholeFields are label selectors that are plain maps.
var wholeFields = map[FieldID]bool{
	{"core/v1.ServiceSpec", "selector"}:               true,
	{"core/v1.ReplicationControllerSpec", "selector"}: true,
}

// ProbeHandlers are the fields of a probe that say what it does.
var ProbeHandlers = []string{"exec", "httpGet", "tcpSocket", "grpc"}

// alternatives are the fields of a type that are chosen together, from one source, and whole.
var alternatives = map[string][]string{
	"core/v1.Probe":                     ProbeHandlers,
	"core/v1.PersistentVolumeClaimSpec": {"dataSource", "dataSourceRef"},
	"policy/v1.PodDisruptionBudgetSpec": {"minAvailable", "maxUnavailable"},

	"core/v1.WindowsSecurityContextOptions": {"gmsaCredentialSpec", "gmsaCredentialSpecName"},
}

// Whole reports whether a map here, of which value is one, is taken from a single source.
func (s Shape) Whole(value *jsontree.Node) bool {
	if s.rules != nil && s.rules.Atomic && len(s.rules.Fields) > 0 {
		return true
	}
	if inTables := s.TypeName() != "" || s.inPod || s.builtin; inTables {
		return wholeTypes[s.TypeName()] || !s.inPod && wholeFields[s.field]
	}
	// A custom kind's selector can be told only by what it holds.
	return isLabelSelector(value)
}

func isLabelSelector(value *jsontree.Node) bool {
	for _, member := range value.Members() {
		if member.Key != "matchLabels" && member.Key != "matchExpressions" {
			return false
		}
	}
	return value.Len() > 0
}

// Alternatives returns the fields of a map here among which one source chooses.
func (s Shape) Alternatives() []string {
	return alternatives[s.TypeName()]
}

// strategyTypes have a rollingUpdate, which has no place beside any type but RollingUpdate.
var strategyTypes = map[string]bool{
	"apps/v1.DeploymentStrategy":        true,
	"apps/v1.DaemonSetUpdateStrategy":   true,
	"apps/v1.StatefulSetUpdateStrategy": true,
}

// RuledOutBy returns the field of a map here that belongs to another type than the one which value
// chooses, or "".
func (s Shape) RuledOutBy(value *jsontree.Node) string {
	if strategyTypes[s.TypeName()] && !rolls(value) {
		return "rollingUpdate"
	}
	return ""
}
