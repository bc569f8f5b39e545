package registration

import (
	"strconv"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
)

// chartHooks returns the entry that checks the chart's templates, if there are any to check. It is
// lenient, because the upgrade that ends an outage writes that ConfigMap too.
func (c Config) chartHooks() []registrationv1.ValidatingWebhook {
	if c.ChartTemplates == "" {
		return nil
	}
	hook := c.validating("chart", ChartPath, registrationv1.Ignore, c.timeoutSeconds())
	hook.Rules = []registrationv1.RuleWithOperations{
		rule([]registrationv1.OperationType{registrationv1.Create, registrationv1.Update}, corev1.GroupName, "configmaps"),
	}
	hook.NamespaceSelector.MatchLabels = map[string]string{corev1.LabelMetadataName: c.Namespace}
	hook.MatchConditions = []registrationv1.MatchCondition{
		{Name: "holds-the-templates", Expression: "object.metadata.name == " + strconv.Quote(c.ChartTemplates)},
		// A bad value that has got in must not block an upgrade that leaves it alone.
		{Name: "changes-them", Expression: "oldObject == null || (has(object.data) ? object.data : {}) != (has(oldObject.data) ? oldObject.data : {})"},
	}
	return []registrationv1.ValidatingWebhook{hook}
}
