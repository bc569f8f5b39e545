package webhook

import (
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/registration"
)

// Registration says which requests the API server sends to the handler, and where.
//
// Its methods set every field that the API server would default, so what they return equals what
// is stored. Their conditions run in the API server: an object that names no template and that no
// policy selects is never sent.
type Registration struct {
	// Namespace, Service and Port are the Service in front of the handler.
	Namespace, Service string
	Port               int32
	// CABundle holds the CAs of the handler's certificate, as PEM.
	CABundle []byte
	// Timeout is how long the API server waits for an entry that blocks. Zero is 10 seconds.
	Timeout time.Duration
	// Annotations are the keys that name templates.
	Annotations []string
	// Kinds are the kinds that can name a template: sandboxes and templates' targets. Pods always can.
	Kinds []schema.GroupKind
	// Templates are the names of the templates that target each kind. In an outage, a workload is
	// refused only if it names one of its kind's.
	Templates map[schema.GroupKind][]string
	// Audits are the names of the cluster templates that change nothing. An outage does not refuse an
	// object that names only these, except in AuditsAppliedIn, where a BaseTemplate gives one an effect.
	Audits, AuditsAppliedIn []string
	// Policies are the templates whose match is in force, each once for each of its kinds.
	Policies []Policy
	// ExcludedNamespaces are where no match applies.
	ExcludedNamespaces []string
	// Updates lists every template, lowest layer first, with what it does on an update. If it is
	// empty, only creates are sent.
	Updates []Template
}

// Policy is a template whose match is in force.
type Policy struct {
	// Namespace is empty for all but BaseTemplates, whose selectors and conditions are never registered.
	Name, Namespace string
	Kind            schema.GroupKind
	// Match must be valid, and each of its conditions must compile on its own.
	Match v1alpha1.Match
	// Audit says that the template changes nothing.
	Audit bool
}

// Template is what the registration of updates needs to know of a template, for one of its kinds.
type Template struct {
	// Namespace is empty for all but BaseTemplates.
	Name, Namespace string
	Kind            schema.GroupKind
	// IsFurtherKind marks each kind of a template after its first, which tells it from a higher layer.
	IsFurtherKind bool
	// OnUpdate is the setting in force. Empty is Keep.
	OnUpdate v1alpha1.OnUpdate
	// Audit says that the template changes nothing, and NotReady that it cannot be used.
	Audit, NotReady bool
}

// Mutating returns the webhooks of the MutatingWebhookConfiguration: those for annotations, those
// for policies, and those for updates.
func (r Registration) Mutating() []registrationv1.MutatingWebhook { return r.config().Mutating() }

// Validating returns the webhooks of the ValidatingWebhookConfiguration.
func (r Registration) Validating() []registrationv1.ValidatingWebhook { return r.config().Validating() }

// Widened reports whether the cluster's policies are too many to register exactly, so that some
// objects which none of them selects are sent too.
func (r Registration) Widened() bool { return r.config().Widened() }

func (r Registration) config() registration.Config {
	policies := make([]registration.Policy, len(r.Policies))
	for i, policy := range r.Policies {
		policies[i] = registration.Policy(policy)
	}
	updates := make([]registration.Template, len(r.Updates))
	for i, template := range r.Updates {
		updates[i] = registration.Template(template)
	}
	return registration.Config{
		Namespace:          r.Namespace,
		Service:            r.Service,
		Port:               r.Port,
		CABundle:           r.CABundle,
		Timeout:            r.Timeout,
		Annotations:        r.Annotations,
		Kinds:              r.Kinds,
		Templates:          r.Templates,
		Audits:             r.Audits,
		AuditsAppliedIn:    r.AuditsAppliedIn,
		ExcludedNamespaces: r.ExcludedNamespaces,
		Policies:           policies,
		Updates:            updates,
	}
}
