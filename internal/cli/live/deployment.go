package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

const defaultNamespace = "undercoat-system"

var chartLabel = client.MatchingLabels{"app.kubernetes.io/name": "undercoat"}

// Deployment finds the chart's Deployment. It returns nil, with a warning, if there is none to be seen.
func (c *Cluster) Deployment(ctx context.Context) (*appsv1.Deployment, error) {
	const consequence = "its cluster name, labels and chart templates are not known: give them with flags and -t, or its namespace with --install-namespace"
	namespaces, err := c.installNamespaces(ctx)
	if err != nil {
		return nil, fmt.Errorf("looking for Undercoat's namespace: %w", err)
	}
	var found []appsv1.Deployment
	isForbidden := false
	for _, namespace := range namespaces {
		var list appsv1.DeploymentList
		if err := c.Client.List(ctx, &list, chartLabel, client.InNamespace(namespace)); apierrors.IsForbidden(err) {
			isForbidden = true
		} else if err != nil {
			return nil, fmt.Errorf("looking for Undercoat's Deployment: %w", err)
		}
		found = append(found, list.Items...)
	}
	switch {
	case len(found) == 0 && isForbidden:
		c.DeploymentForbidden = true
		c.warn("you may not read Undercoat's Deployment, so %s", consequence)
		return nil, nil
	case len(found) == 0:
		c.warn("the cluster has no Deployment labelled app.kubernetes.io/name=undercoat in %s, so %s", strings.Join(namespaces, " or "), consequence)
		return nil, nil
	case len(found) > 1:
		c.warn("the cluster has %d installs of Undercoat: going by %s/%s", len(found), found[0].Namespace, found[0].Name)
	}
	return &found[0], nil
}

// installNamespaces returns where the Deployment may be. Any tenant can give one the chart's label,
// and its arguments decide what drift --fix writes. So only cluster-scoped objects are believed.
func (c *Cluster) installNamespaces(ctx context.Context) ([]string, error) {
	if c.InstallNamespace != "" {
		return []string{c.InstallNamespace}, nil
	}
	for _, find := range []func(context.Context) ([]string, error){c.namespacesOfWebhooks, c.namespacesOfBindings} {
		namespaces, err := find(ctx)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		if len(namespaces) > 0 {
			return slices.Compact(slices.Sorted(slices.Values(namespaces))), nil
		}
	}
	return []string{defaultNamespace}, nil
}

// namespacesOfWebhooks returns the namespaces of the Services to which Undercoat's webhooks lead.
func (c *Cluster) namespacesOfWebhooks(ctx context.Context) (namespaces []string, err error) {
	var list registrationv1.MutatingWebhookConfigurationList
	err = c.Client.List(ctx, &list)
	for _, configuration := range list.Items {
		for _, hook := range configuration.Webhooks {
			if service := hook.ClientConfig.Service; service != nil && strings.HasSuffix(hook.Name, "."+v1alpha1.GroupVersion.Group) {
				namespaces = append(namespaces, service.Namespace)
			}
		}
	}
	return namespaces, err
}

// namespacesOfBindings returns those of the chart's ServiceAccounts. It finds an install that has no
// webhooks, because it is switched off or no replica has started yet.
func (c *Cluster) namespacesOfBindings(ctx context.Context) (namespaces []string, err error) {
	var list rbacv1.ClusterRoleBindingList
	err = c.Client.List(ctx, &list, chartLabel)
	for _, binding := range list.Items {
		for _, subject := range binding.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				namespaces = append(namespaces, subject.Namespace)
			}
		}
	}
	return namespaces, err
}

// Args returns the arguments of the Deployment's `undercoat serve`.
func Args(deployment *appsv1.Deployment) []string {
	for _, container := range deployment.Spec.Template.Spec.Containers {
		if len(container.Args) > 0 && container.Args[0] == "serve" {
			return container.Args[1:]
		}
	}
	return nil
}
