package controller

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/registration"
)

// The leader keeps these annotations on the configurations, where they outlive the templates and the
// replicas, and go with the chart.
const (
	// leaderAnnotation, on both, holds the claim of the term that wrote last.
	leaderAnnotation = "undercoat.dev/leader"
	// recordAnnotation, on the mutating one, holds a record as JSON.
	recordAnnotation = "undercoat.dev/catalog"
	// pastKindsAnnotation, on the mutating one, lists every kind that was ever registered.
	pastKindsAnnotation = "undercoat.dev/kinds"
)

// RegisteredKinds returns every kind that the mutating configuration has ever had a template for.
func RegisteredKinds(configuration *registrationv1.MutatingWebhookConfiguration) []schema.GroupKind {
	return parseKinds(configuration.Annotations[pastKindsAnnotation])
}

// checkAnnotation is set to "true" by the chart, to say that its replicas serve paths with a position.
// A rollback to 0.1.0, which does not, takes it away before such a replica starts.
const checkAnnotation = "undercoat.dev/check-replicas"

// upgradeTime is how long replicas of 0.1.0 are taken to be left, at the least, after one of them led.
// It is above the ten minutes in which a Deployment is expected to make progress.
const upgradeTime = 15 * time.Minute

// record says which catalog a registration was made from.
type record struct {
	// UID is that of the configuration. On a copy from a backup, the positions may be another cluster's.
	UID types.UID `json:"uid"`
	// Registered is what a leader's catalog must include before it writes.
	Registered registration.Position `json:"registered"`
	// Required is what a replica's catalog must include before it answers. It moves only when Policies changes.
	Required registration.Position `json:"required,omitzero"`
	// Policies is a hash of the Fail policies, or empty if there are none.
	Policies string `json:"policies,omitempty"`
	// PlainUntil is set while replicas of 0.1.0 may be left.
	PlainUntil time.Time `json:"plainUntil,omitzero"`
}

func recordOf(configuration *registrationv1.MutatingWebhookConfiguration) record {
	var stored record
	if json.Unmarshal([]byte(configuration.Annotations[recordAnnotation]), &stored) != nil || stored.UID != configuration.UID {
		return record{UID: configuration.UID}
	}
	return stored
}

func (r record) String() string {
	text, _ := json.Marshal(r) // No field can fail.
	return string(text)
}

// isChecked reports whether the paths are to hold the required position.
func (r record) isChecked(configuration *registrationv1.MutatingWebhookConfiguration) bool {
	return r.Policies != "" && r.PlainUntil.IsZero() && configuration.Annotations[checkAnnotation] == "true"
}

// hashPolicies returns a hash of the Fail policies that no replica may lack, and a position that includes them.
// Of a tenant it covers only whether it has one. More would let each of its edits rewrite the registration for everyone.
func (c *Cluster) hashPolicies(ctx context.Context, p *plan) (string, registration.Position) {
	lines := slices.Clone(p.webhooks.strictTenants)
	// This is the position of a real write, which every replica's watch delivers. That of a cache may be no write's.
	position := c.lastEdit.get()
	for _, info := range p.strictPolicies {
		// A template that was read ahead of the watch has no position yet, and gets no status either.
		cached := &v1alpha1.ClusterBaseTemplate{}
		if c.cached.Get(ctx, client.ObjectKey{Name: info.Name}, cached, client.UnsafeDisableDeepCopy) == nil && cached.UID == info.UID {
			match, _ := json.Marshal(info.Match) // No field can fail.
			lines = append(lines, fmt.Sprint(info.UID, info.Generation, info.Revision, string(match)))
			position = position.Join(positionOf(cached))
		}
	}
	if len(lines) == 0 {
		return "", position
	}
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:8]), position
}

// plainUntil returns the time before which the paths must stay plain, or zero if there is none.
func (c *Cluster) plainUntil(ctx context.Context, stored configurations, until time.Time) time.Time {
	switch {
	case stored.isFromFirstRelease():
		return time.Now().Add(upgradeTime).Truncate(time.Second)
	case until.IsZero() || time.Now().Before(until):
		return until
	case c.mayBeRollingOut(ctx):
		return time.Now().Add(upgradeTime).Truncate(time.Second)
	}
	return time.Time{}
}

// isFromFirstRelease reports whether 0.1.0 wrote the webhooks. It registered no updates, and no claim.
func (s configurations) isFromFirstRelease() bool {
	if len(s.mutating.Webhooks) == 0 {
		return len(s.validating.Webhooks) > 0 && s.validating.Annotations[leaderAnnotation] == ""
	}
	return !slices.ContainsFunc(s.mutating.Webhooks, func(hook registrationv1.MutatingWebhook) bool { return strings.HasPrefix(hook.Name, "update-") })
}

// mayBeRollingOut reports whether the chart's Deployment, which has the Service's name, may still have old Pods.
func (c *Cluster) mayBeRollingOut(ctx context.Context) bool {
	deployment := &appsv1.Deployment{}
	if err := c.live.Get(ctx, client.ObjectKey{Namespace: c.names.Namespace, Name: c.names.Service}, deployment); err != nil {
		return !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err)
	}
	return deployment.Spec.Paused || deployment.Status.Replicas > deployment.Status.UpdatedReplicas
}

// withKinds adds kinds to a value of pastKindsAnnotation.
func withKinds(annotation string, kinds []schema.GroupKind) string {
	names := sets.New(strings.Fields(annotation)...)
	for _, kind := range kinds {
		names.Insert(kind.String())
	}
	return strings.Join(sets.List(names), " ")
}

func parseKinds(annotation string) (kinds []schema.GroupKind) {
	for name := range strings.FieldsSeq(annotation) {
		kinds = append(kinds, schema.ParseGroupKind(name))
	}
	return kinds
}
