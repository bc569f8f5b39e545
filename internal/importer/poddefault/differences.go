package poddefault

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// differences returns how the template differs from the PodDefault, for the fields that it has.
func (p *podDefault) differences(others []*podDefault) []string {
	differences := []string{
		"Pods get undercoat.dev/applied in place of the annotation " + annotationPrefix + "poddefault-" + p.name + ", and the namespace need not be a Kubeflow profile.",
	}
	add := func(applies bool, difference string) {
		if applies {
			differences = append(differences, difference)
		}
	}
	add(p.has("labels", "annotations", "env", "volumeMounts", "volumes", "sidecars", "initContainers"),
		"Kubeflow refused a Pod that had one of these labels, annotations or list items with another value. Now the Pod's own wins, and the rest still applies.")
	hasContent := func(volume *jsontree.Node) bool { return volume.Get("emptyDir") == nil }
	add(slices.ContainsFunc(p.spec.Get("volumes").Items(), hasContent) && p.has("volumeMounts"),
		"Where the Pod mounts its own volume of the same name at another path, both stay, and this one gets a new name.")
	add(p.has("env"), "The variables go before the container's own unless they refer to one, so those can now refer to them.")
	add(p.has("envFrom"), "A source that a container already has in envFrom is not repeated.")
	add(p.has("tolerations"), "Kubeflow refused a Pod that had another toleration for one of these keys. Now both stay, unless the Pod's already covers this one.")
	add(p.has("serviceAccountName"), "The Pod gets the pull secrets of its new service account in place of those of the old one.")
	add(p.spec.Get("automountServiceAccountToken").IsFalse(), "The token volume that the API server has already mounted is removed, where Kubeflow left it.")
	if names := sidecarNames(others); p.reachesContainers() && len(names) > 0 {
		add(true, "A Pod's own container is skipped too if it has the name of another PodDefault's sidecar: "+strings.Join(names, ", ")+".")
	}
	for _, other := range others {
		add(p.selectsByLabelOf(other), "The selector also sees the labels that "+other.name+" adds.")
	}
	return differences
}

func (p *podDefault) selectsByLabelOf(other *podDefault) bool {
	for key := range other.spec.Get("labels").StringMap() {
		_, isMatched := p.selector.MatchLabels[key]
		if isMatched || slices.ContainsFunc(p.selector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool { return term.Key == key }) {
			return true
		}
	}
	return false
}
