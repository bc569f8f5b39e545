package drift

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// pageSize is half of kubectl's: a page is held twice while it is split.
const pageSize = "250"

// Objects reads a cluster's stored objects, a page at a time. The command uses reads them this way too.
type Objects struct {
	client   rest.Interface
	metadata metadata.Interface
	mapper   meta.RESTMapper
	owners   *owners
}

// Connect asks the cluster for its kinds.
func Connect(config *rest.Config) (*Objects, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(discoverer)
	if err != nil {
		return nil, fmt.Errorf("asking the cluster for its kinds: %w", err)
	}
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	return &Objects{
		client: discoverer.RESTClient(), metadata: metadataClient, mapper: mapper,
		owners: &owners{client: metadataClient, mapper: mapper, tops: map[Owner]topOwner{}},
	}, nil
}

// Each visits the objects of a kind in one namespace, or in all if that is empty. It skips those that
// have finished or are being deleted.
func (o *Objects) Each(ctx context.Context, kind schema.GroupKind, namespace string, visit func(*jsontree.Node) error) error {
	mapping, err := o.mappingIn(kind, namespace)
	if mapping == nil {
		return err
	}
	return resource{client: o.client, mapping: mapping}.eachPage(ctx, namespace, "", func(items []json.RawMessage) error {
		for _, item := range items {
			object, err := parseItem(mapping, item)
			if err == nil && !passedOver(object) {
				err = visit(object)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// TopOf returns the top of an object's chain of controllers.
func (o *Objects) TopOf(ctx context.Context, object *jsontree.Node) Owner {
	owner, _ := o.owners.topOf(ctx, object)
	return owner
}

// mappingIn returns nil if the namespace can hold no object of the kind, which is cluster-scoped or lacks its CRD.
func (o *Objects) mappingIn(kind schema.GroupKind, namespace string) (*meta.RESTMapping, error) {
	mapping, err := o.mapper.RESTMapping(kind)
	if meta.IsNoMatchError(err) || err == nil && namespace != "" && mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		return nil, nil
	}
	return mapping, err
}

// eachPage lists the objects that a label selector selects, or all if it is empty.
func (r resource) eachPage(ctx context.Context, namespace, selector string, visit func(items []json.RawMessage) error) error {
	for token := ""; ; {
		request := r.request(http.MethodGet, namespace).Param("limit", pageSize)
		if selector != "" {
			request.Param("labelSelector", selector)
		}
		if token != "" {
			request.Param("continue", token)
		}
		response := request.Do(ctx)
		if err := response.Error(); err != nil {
			// A long scan outlives its snapshot. The server then offers to go on from the same key.
			status, ok := errors.AsType[*apierrors.StatusError](err)
			if !ok || !apierrors.IsResourceExpired(err) || status.ErrStatus.Continue == "" || status.ErrStatus.Continue == token {
				return err
			}
			token = status.ErrStatus.Continue
			continue
		}
		var page struct {
			Metadata metav1.ListMeta
			Items    []json.RawMessage
		}
		body, _ := response.Raw() // its error is the one above
		if err := json.Unmarshal(body, &page); err != nil {
			return err
		}
		if err := visit(page.Items); err != nil {
			return err
		}
		if token = page.Metadata.Continue; token == "" {
			return nil
		}
	}
}

// parseItem adds apiVersion and kind, which the items of a built-in kind's list lack.
func parseItem(mapping *meta.RESTMapping, item []byte) (*jsontree.Node, error) {
	object, err := jsontree.Parse(item)
	if err != nil {
		return nil, err
	}
	kind := mapping.GroupVersionKind
	return object.With("apiVersion", jsontree.NewString(kind.GroupVersion().String())).With("kind", jsontree.NewString(kind.Kind)), nil
}

// Compare orders owners by namespace, kind and name.
func (o Owner) Compare(other Owner) int {
	return cmp.Or(cmp.Compare(o.Namespace, other.Namespace), cmp.Compare(o.Kind, other.Kind), cmp.Compare(o.Name, other.Name), cmp.Compare(o.Group, other.Group))
}

// ReachedKinds returns the kinds that can get a template of the catalog.
func ReachedKinds(catalog *templates.Catalog) []schema.GroupKind { return reachedKinds(catalog) }

// AsCreated returns a stored object without what it has gained since admission.
func AsCreated(object *jsontree.Node) *jsontree.Node { return asCreated(object) }
