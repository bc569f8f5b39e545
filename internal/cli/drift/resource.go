package drift

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// errStale says that an object has been written since it was read.
var errStale = errors.New("others keep writing to the object")

// resource reads and patches the objects of one kind as JSON, so that no field is lost on the way.
type resource struct {
	client  rest.Interface
	mapping *meta.RESTMapping
	dryRun  bool
}

// request starts a request to the kind's objects in one namespace, or in all if that is empty.
func (r resource) request(verb, namespace string) *rest.Request {
	name := r.mapping.Resource
	root := path.Join("/apis", name.Group, name.Version)
	if name.Group == "" {
		root = path.Join("/api", name.Version)
	}
	return r.client.Verb(verb).AbsPath(root).NamespaceIfScoped(namespace, namespace != "").Resource(name.Resource).
		SetHeader("Accept", "application/json")
}

func (r resource) requestFor(verb string, object *jsontree.Node) *rest.Request {
	return r.request(verb, object.At("metadata", "namespace").Text()).Name(object.At("metadata", "name").Text())
}

// reread returns the object as it is stored now.
func (r resource) reread(ctx context.Context, object *jsontree.Node) (*jsontree.Node, error) {
	return objectFrom(r.requestFor(http.MethodGet, object).Do(ctx))
}

// patch applies a JSON patch to exactly this version of the object, and returns the next. If another
// version is stored by now, it returns that one with errStale.
func (r resource) patch(ctx context.Context, object *jsontree.Node, patch []byte) (*jsontree.Node, error) {
	version := object.At("metadata", "resourceVersion")
	guard := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%s},`, version)
	request := r.requestFor(http.MethodPatch, object).SetHeader("Content-Type", string(types.JSONPatchType)).
		Param("fieldManager", fieldManager).Body(slices.Concat(guard, patch[len("["):]))
	if r.dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	patched, err := objectFrom(request.Do(ctx))
	// A patch whose paths no longer exist is called invalid before the versions are compared.
	if !apierrors.IsConflict(err) && !apierrors.IsInvalid(err) {
		return patched, err
	}
	current, readErr := r.reread(ctx, object)
	if readErr != nil {
		return nil, readErr
	}
	if !jsontree.Equal(version, current.At("metadata", "resourceVersion")) {
		return current, errStale
	}
	return nil, err
}

func objectFrom(response rest.Result) (*jsontree.Node, error) {
	// Only Error reads the server's Status, which has the reason.
	if err := response.Error(); err != nil {
		return nil, err
	}
	body, _ := response.Raw()
	return jsontree.Parse(body)
}
