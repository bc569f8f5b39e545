package registration

import (
	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// tenantDeletionsHook returns the entry that warns when a BaseTemplate is deleted. It never refuses.
func (c Config) tenantDeletionsHook() registrationv1.ValidatingWebhook {
	hook := c.validating("tenant-deletions", ValidatePath, registrationv1.Ignore, lenientTimeoutSeconds)
	hook.Rules = []registrationv1.RuleWithOperations{
		rule([]registrationv1.OperationType{registrationv1.Delete}, v1alpha1.GroupVersion.Group, "basetemplates"),
	}
	// A namespace is emptied by deleting whole collections, and such a request has no name. Nobody would
	// read its warnings, and in an outage it would wait once for each template.
	hook.MatchConditions = []registrationv1.MatchCondition{{Name: "deletes-one-template", Expression: `has(request.name) && request.name != ""`}}
	return hook
}
