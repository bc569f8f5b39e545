package doctor

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

const (
	probeTemplate = "builtin.restricted"
	// absentTemplate is no valid name, so no cluster can have it.
	absentTemplate = "undercoat_doctor"
	// ourWebhook ends the quoted name of each of our webhooks in the API server's messages.
	ourWebhook = `.undercoat.dev"`
)

func (in *Install) checkAdmission(ctx context.Context) []Finding {
	pod, err := in.dryRun(ctx, probeTemplate)
	switch {
	case err == nil && strings.Contains(pod.Annotations[v1alpha1.AppliedAnnotation], probeTemplate+"@"):
		return nil
	case err == nil:
		return []Finding{failed("mend the switch or the registration", "a dry-run Pod in %s named %s and was admitted without it", in.ProbeNamespace, probeTemplate)}
	case strings.Contains(err.Error(), ourWebhook+" denied"):
		return []Finding{warning("mend the template named, if it should take such a Pod", "Undercoat answers, and refuses a plain Pod in %s: %v", in.ProbeNamespace, err)}
	case strings.Contains(err.Error(), "failed calling webhook") && strings.Contains(err.Error(), ourWebhook):
		return []Finding{failed(in.cureForSilence(err.Error()), "a dry-run Pod got no answer: %v", err)}
	}
	// A quota or a policy refuses after mutation. Undercoat's own refusal comes first, and shows the path.
	if _, refusal := in.dryRun(ctx, absentTemplate); refusal != nil && strings.Contains(refusal.Error(), ourWebhook+" denied") {
		return nil
	}
	return []Finding{warning("give -n with a namespace where you can create a Pod", "not checked: %v", err)}
}

func (in *Install) dryRun(ctx context.Context, template string) (*corev1.Pod, error) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: "undercoat-doctor-", Namespace: in.ProbeNamespace,
			Annotations: map[string]string{v1alpha1.TemplateAnnotation: template},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "never-pulled:1"}}},
	}
	return pod, in.Client.Create(ctx, pod, client.DryRunAll)
}

func (in *Install) cureForSilence(message string) string {
	switch {
	case strings.Contains(message, "x509:"), strings.Contains(message, "root certificates"):
		return "mend the certificate: the caBundle does not fit the one that is served"
	case strings.Contains(message, "deadline exceeded"), strings.Contains(message, "i/o timeout"), strings.Contains(message, "Timeout exceeded"):
		return "let the control plane reach the webhook's port, in the firewall and in network policies"
	case strings.Contains(message, "not found"):
		return in.reinstall()
	}
	return "get a replica running; its log says what stops it: " + in.readLog()
}
