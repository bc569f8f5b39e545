package drift

import (
	"context"
	"crypto/sha256"
	"net/http"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// reader answers the questions about a replacement that only the cluster can. It stores nothing there.
type reader interface {
	// get returns a stored object, or nil if it cannot be read.
	get(ctx context.Context, kind schema.GroupKind, namespace, name string) *jsontree.Node
	// tryCreate returns what the API server would store for a new object.
	tryCreate(ctx context.Context, object *jsontree.Node) (*jsontree.Node, error)
}

// rememberedAnswers is small because a list is sorted by name, so the Pods of one owner come together.
const rememberedAnswers = 64

type clusterReader struct {
	client  rest.Interface
	mapper  meta.RESTMapper
	answers *lru.Cache
}

type answer struct {
	object *jsontree.Node
	err    error
}

func newClusterReader(client rest.Interface, mapper meta.RESTMapper) *clusterReader {
	return &clusterReader{client: client, mapper: mapper, answers: lru.New(rememberedAnswers)}
}

func (r *clusterReader) get(ctx context.Context, kind schema.GroupKind, namespace, name string) *jsontree.Node {
	object, _ := r.ask(Owner{kind.Group, kind.Kind, namespace, name}, kind, func(objects resource) rest.Result {
		return objects.request(http.MethodGet, namespace).Name(name).Do(ctx)
	})
	return object
}

func (r *clusterReader) tryCreate(ctx context.Context, object *jsontree.Node) (*jsontree.Node, error) {
	metadata := object.Get("metadata").With("managedFields", nil)
	if name := metadata.Get("name").Text(); name != "" {
		// The stored object has the name, and even a dry run is refused for that. As a prefix, it
		// meets the same match.names.
		metadata = metadata.With("name", nil).With("generateName", jsontree.NewString(name))
	}
	body := object.With("metadata", metadata).Append(nil)
	return r.ask(sha256.Sum256(body), kube.KindOf(object).GroupKind(), func(objects resource) rest.Result {
		return objects.request(http.MethodPost, metadata.Get("namespace").Text()).Param("dryRun", metav1.DryRunAll).
			SetHeader("Content-Type", "application/json").Body(body).Do(ctx)
	})
}

// ask sends a request unless its answer, which may be an error, is remembered under the key.
func (r *clusterReader) ask(key lru.Key, kind schema.GroupKind, send func(resource) rest.Result) (*jsontree.Node, error) {
	if known, found := r.answers.Get(key); found {
		return known.(answer).object, known.(answer).err
	}
	mapping, err := r.mapper.RESTMapping(kind)
	if err != nil {
		return nil, err
	}
	object, err := objectFrom(send(resource{client: r.client, mapping: mapping}))
	r.answers.Add(key, answer{object, err})
	return object, err
}
