package doctor

import (
	"context"
	"fmt"
	"path"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

func (in *Install) checkCRDs(ctx context.Context) (findings []Finding) {
	for _, plural := range []string{"clusterbasetemplates", "basetemplates"} {
		name := plural + "." + v1alpha1.GroupVersion.Group
		var crd apiextensionsv1.CustomResourceDefinition
		switch err := in.Client.Get(ctx, client.ObjectKey{Name: name}, &crd); {
		case err != nil:
			findings = append(findings, in.unreadable("the CRD "+name, err))
		case crd.DeletionTimestamp != nil:
			findings = append(findings, failed("once it is gone, "+in.reinstall(), "the CRD %s is being deleted", name))
		case !apihelpers.HasServedCRDVersion(&crd, v1alpha1.GroupVersion.Version):
			findings = append(findings, failed(in.reinstall(), "the CRD %s does not serve %s", name, v1alpha1.GroupVersion.Version))
		case !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established):
			findings = append(findings, failed("read why: kubectl describe crd "+name, "the CRD %s is not established", name))
		}
	}
	return findings
}

// checkReplicas only warns while admission works: something answers, whatever the status says.
func (in *Install) checkReplicas(admissionWorks bool) []Finding {
	if in.DeploymentForbidden {
		return []Finding{forbidden("the Deployment")}
	}
	report := failed
	if admissionWorks {
		report = warning
	}
	d := in.Deployment
	if d == nil {
		return []Finding{report(in.reinstall(), "no Deployment labelled app.kubernetes.io/name=undercoat was seen")}
	}
	wanted, ready := *d.Spec.Replicas, d.Status.ReadyReplicas // the API server defaults it
	if ready > 0 {
		report = warning
	}
	switch {
	case wanted == 0:
		return []Finding{report(fmt.Sprintf("kubectl scale deployment/%s -n %s --replicas=2", d.Name, d.Namespace), "the Deployment is scaled to 0")}
	case ready < wanted:
		return []Finding{report("read why: kubectl describe pods -n "+d.Namespace+" -l app.kubernetes.io/name=undercoat", "%d of %d are ready", ready, wanted)}
	case wanted == 1:
		return []Finding{warning("set the chart's replicas to 2 or more", "there is only one, so losing its node is an outage")}
	}
	return nil
}

// checkTemplates goes by status, which is the webhook's own word. The chart's templates have none.
func (in *Install) checkTemplates(ctx context.Context) (findings []Finding) {
	checkStatus := func(kind string, object *metav1.ObjectMeta, conditions []metav1.Condition) {
		name, edit := kind+" "+path.Join(object.Namespace, object.Name), "kubectl edit "+kind+" "+object.Name
		if object.Namespace != "" {
			edit += " -n " + object.Namespace
		}
		switch ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); {
		case ready == nil || ready.ObservedGeneration != object.Generation:
			findings = append(findings, warning("if that lasts, no leader is at work: "+in.readLog(), "%s has no status for its last edit", name))
		case ready.Status != metav1.ConditionTrue:
			findings = append(findings, failed("create what it lacks, or fix it: "+edit, "%s is not Ready (%s): %s", name, ready.Reason, ready.Message))
		}
	}
	var clusterWide v1alpha1.ClusterBaseTemplateList
	var namespaced v1alpha1.BaseTemplateList
	err := in.Client.List(ctx, &clusterWide)
	if err == nil {
		err = in.Client.List(ctx, &namespaced, client.InNamespace(in.TemplateNamespace))
	}
	for _, t := range clusterWide.Items {
		checkStatus("clusterbasetemplate", &t.ObjectMeta, t.Status.Conditions)
	}
	for _, t := range namespaced.Items {
		checkStatus("basetemplate", &t.ObjectMeta, t.Status.Conditions)
	}
	if err != nil {
		return append(findings, warning("give -n with a namespace that you may read, or follow the advice of the crds check", "not all were checked: %v", err))
	}
	return slices.Concat(findings, in.checkChartTemplates(ctx))
}
