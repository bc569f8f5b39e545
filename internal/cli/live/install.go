// Package live reads from a cluster what the webhook there works with, so that a command can give
// the webhook's own answers.
package live

import (
	"context"
	"errors"
	"fmt"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/controller"
	"github.com/undercoat-dev/undercoat/templates"
)

// Cluster is a connection with the caller's own rights.
type Cluster struct {
	Config *rest.Config
	// Client knows the built-in kinds, CRDs and Undercoat's two.
	Client client.Client
	// Namespace is the context's.
	Namespace string
	// Warnings tell of what could not be read, so that an answer may differ from the webhook's.
	Warnings []string
	// DeploymentForbidden is set once [Cluster.Deployment] has found that the caller may not read it.
	DeploymentForbidden bool

	// Owners reads Pods' workloads. It is nil where the webhook does not.
	Owners *controller.Owners

	namespaces sync.Map
}

// Connect makes no request yet.
func Connect(config *rest.Config) (*Cluster, error) {
	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), apiextensionsv1.AddToScheme(kinds), v1alpha1.AddToScheme(kinds)); err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Scheme: kinds})
	if err != nil {
		return nil, err
	}
	owners, err := controller.NewOwners(config)
	return &Cluster{Config: config, Client: c, Owners: owners}, err
}

func (c *Cluster) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// Deployment finds the chart's Deployment. It returns nil, with a warning, if there is none to be seen.
func (c *Cluster) Deployment(ctx context.Context) (*appsv1.Deployment, error) {
	const consequence = "its cluster name, labels and chart templates are not known: give them with flags and -t"
	var list appsv1.DeploymentList
	ours := client.MatchingLabels{"app.kubernetes.io/name": "undercoat"}
	err := c.Client.List(ctx, &list, ours)
	if apierrors.IsForbidden(err) {
		err = c.Client.List(ctx, &list, ours, client.InNamespace("undercoat-system"))
	}
	switch {
	case apierrors.IsForbidden(err):
		c.DeploymentForbidden = true
		c.warn("you may not read Undercoat's Deployment, so %s", consequence)
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("looking for Undercoat's Deployment: %w", err)
	case len(list.Items) == 0:
		c.warn("the cluster has no Deployment labelled app.kubernetes.io/name=undercoat, so %s", consequence)
		return nil, nil
	case len(list.Items) > 1:
		c.warn("the cluster has %d installs of Undercoat: going by %s/%s", len(list.Items), list.Items[0].Namespace, list.Items[0].Name)
	}
	return &list.Items[0], nil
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

// LookUpNamespace fits the field of that name in templates.Request. It reads each namespace once.
func (c *Cluster) LookUpNamespace(ctx context.Context, name string) (*metav1.ObjectMeta, error) {
	if known, ok := c.namespaces.Load(name); ok {
		return known.(*metav1.ObjectMeta), nil
	}
	var namespace corev1.Namespace
	var metadata *metav1.ObjectMeta
	if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, &namespace); err == nil {
		metadata = &metav1.ObjectMeta{Name: name, Labels: namespace.Labels, Annotations: namespace.Annotations}
	} else if !apierrors.IsNotFound(err) {
		return nil, err
	}
	c.namespaces.Store(name, metadata)
	return metadata, nil
}

// LookUpOwner fits the field of that name in templates.Request.
func (c *Cluster) LookUpOwner(ctx context.Context, owner templates.Owner) ([]byte, error) {
	return c.Owners.WrittenPodTemplate(ctx, owner)
}
