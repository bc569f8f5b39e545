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
)

func (in *Install) checkAdmission(ctx context.Context) []Finding {
	pod, err := in.dryRun(ctx, probeTemplate)
	if err == nil {
		if strings.Contains(pod.Annotations[v1alpha1.AppliedAnnotation], probeTemplate+"@") {
			return nil
		}
		return []Finding{failed("fix the switch or the registration", "a dry-run Pod in %s named %s and was admitted without it", in.ProbeNamespace, probeTemplate)}
	}
	switch cause := causeOf(err); cause {
	case refusedByUndercoat:
		return []Finding{warning("fix the template named, if it should take such a Pod", "Undercoat answers, and refuses a plain Pod in %s: %v", in.ProbeNamespace, err)}
	case notUndercoat:
		// A quota or a policy refuses after mutation. Undercoat's own refusal of a template that does
		// not exist comes first, and so shows that the API server reaches it.
		if _, refusal := in.dryRun(ctx, absentTemplate); causeOf(refusal) == refusedByUndercoat {
			return nil
		}
		return []Finding{warning("give -n with a namespace where you can create a Pod", "not checked: %v", err)}
	default:
		return []Finding{failed(in.fixForFailedCall(cause), "a dry-run Pod got no answer: %v", err)}
	}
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

func (in *Install) fixForFailedCall(cause cause) string {
	switch cause {
	case certificateRejected:
		return "fix the certificate: the caBundle does not fit the one that is served"
	case callTimedOut:
		return "let the control plane reach the webhook's port, in the firewall and in network policies"
	case serviceMissing:
		return in.reinstall()
	default:
		return "get a replica running; its log says what stops it: " + in.readLog()
	}
}
