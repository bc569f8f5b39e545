// Package live reads from a cluster what the webhook there works with, so that a command can give
// the webhook's own answers.
package live

import (
	"context"
	"errors"
	"fmt"
	"sync"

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
	// InstallNamespace, if set, is where the caller says that Undercoat runs.
	InstallNamespace string
	// Warnings tell of what could not be read, so that an answer may differ from the webhook's.
	Warnings []string
	// HasWarned stays set when the caller has printed and emptied Warnings.
	HasWarned bool
	// DeploymentForbidden is set once [Cluster.Deployment] has found that the caller may not read it.
	DeploymentForbidden bool

	// Owners reads Pods' workloads. It is nil where the webhook does not.
	Owners *controller.Owners

	namespaces sync.Map
	// configMapForbidden is set once the caller may not read a ConfigMap that a generator names.
	configMapForbidden bool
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
	c.HasWarned = true
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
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
