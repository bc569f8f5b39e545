package registration

import (
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// Tenant is what the registration depends on of one namespace's BaseTemplates. It leaves out all that
// cannot change an entry, so an edit after which it is equal needs no new plan.
type Tenant struct {
	templates []tenantTemplate
}

type tenantTemplate struct {
	template Template
	// onFailure is empty unless the template's match is in force.
	onFailure v1alpha1.FailurePolicy
}

// Add records a template and its match, which may be nil. isLayered says that a cluster template has the same name.
func (t *Tenant) Add(template Template, match *v1alpha1.Match, isLayered bool) {
	next := tenantTemplate{template: template}
	if match != nil {
		next.onFailure = v1alpha1.FailurePolicyFail
		if (Policy{Match: *match, Audit: template.Audit}).lenient() {
			next.onFailure = v1alpha1.FailurePolicyIgnore
		}
	}
	// These are the templates that nameTests knows only by their namespace. One stands for all that are alike.
	known := knownTemplate{template: template, isLenientPolicy: next.onFailure == v1alpha1.FailurePolicyIgnore}
	if !isLayered && known.blocksOnceApplied() && !known.appliesAlways() {
		next.template.Name = "*" + template.Kind.String() // No template can have this name.
		if slices.Contains(t.templates, next) {
			return
		}
	}
	t.templates = append(t.templates, next)
}

// Equal reports whether both give the same registration.
func (t Tenant) Equal(other Tenant) bool { return slices.Equal(t.templates, other.templates) }

// AddTenant adds one namespace's templates. Audits must be complete by then.
func (c *Config) AddTenant(tenant Tenant) {
	for _, own := range tenant.templates {
		template := own.template
		c.Updates = append(c.Updates, template)
		if own.onFailure != "" {
			c.Policies = append(c.Policies, Policy{
				Name: template.Name, Namespace: template.Namespace, Kind: template.Kind,
				Match: v1alpha1.Match{FailurePolicy: own.onFailure}, Audit: template.Audit,
			})
		}
		if !template.Audit && slices.Contains(c.Audits, template.Name) {
			c.AuditsAppliedIn = append(c.AuditsAppliedIn, template.Namespace)
		}
	}
}
