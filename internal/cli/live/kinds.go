package live

import (
	"context"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/controller"
)

// RegisteredKinds returns every kind that a template has ever targeted, a deleted one's included.
func (c *Cluster) RegisteredKinds(ctx context.Context) (kinds []schema.GroupKind, err error) {
	var list registrationv1.MutatingWebhookConfigurationList
	err = c.Client.List(ctx, &list)
	for i := range list.Items {
		kinds = append(kinds, controller.RegisteredKinds(&list.Items[i])...)
	}
	return kinds, err
}
