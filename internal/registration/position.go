package registration

import (
	"fmt"
	"strconv"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
)

// Position is a point in the history of the stored templates: a resourceVersion for each of the two
// kinds. Within one kind, a later write has a higher resourceVersion, and a watch delivers it later.
type Position struct {
	ClusterTemplates uint64 `json:"clusterBaseTemplates"`
	Templates        uint64 `json:"baseTemplates"`
}

// Includes reports whether p is at or past the other position in both kinds.
func (p Position) Includes(other Position) bool { return p.Join(other) == p }

// Join returns the earliest position that includes both.
func (p Position) Join(other Position) Position {
	return Position{ClusterTemplates: max(p.ClusterTemplates, other.ClusterTemplates), Templates: max(p.Templates, other.Templates)}
}

// String returns the position as a segment of a webhook's path.
func (p Position) String() string { return fmt.Sprintf("%d-%d", p.ClusterTemplates, p.Templates) }

// ParsePosition is the reverse of [Position.String].
func ParsePosition(text string) (Position, error) {
	first, second, _ := strings.Cut(text, "-")
	cluster, clusterErr := strconv.ParseUint(first, 10, 64)
	tenants, tenantsErr := strconv.ParseUint(second, 10, 64)
	if clusterErr != nil || tenantsErr != nil {
		return Position{}, fmt.Errorf("%q is not two resourceVersions joined by a hyphen", text)
	}
	return Position{ClusterTemplates: cluster, Templates: tenants}, nil
}

// Require has the strict entries tell a replica, in their path, how far its catalog must have come.
// That is the only part of a request which the registration can choose. Lenient entries keep the
// plain path, because an object that a Fail policy selects is always sent by a strict one.
func Require(hooks []registrationv1.MutatingWebhook, least Position) {
	for _, hook := range hooks {
		if *hook.FailurePolicy == registrationv1.Fail {
			hook.ClientConfig.Service.Path = new(MutatePath + "/" + least.String())
		}
	}
}
