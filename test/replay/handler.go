package replay

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/templates"
	"github.com/undercoat-dev/undercoat/webhook"
)

// Handler is the working tree's webhook, in this process.
type Handler struct {
	// Catalog holds the scenario's templates.
	Catalog *templates.Catalog
	handler http.Handler
}

// NewHandler returns a webhook that serves the scenario's templates.
func NewHandler(scenario Scenario, log logr.Logger) (*Handler, error) {
	var contents templates.Contents
	for i, layer := range scenario.Layers {
		source, err := templates.Parse(layerFile(i), []byte(layer))
		if err != nil {
			return nil, err
		}
		contents.Sources = append(contents.Sources, source)
	}
	compiler, err := templates.NewCompiler(templates.Options{
		ClusterName: ClusterName, ClusterLabels: map[string]string{ClusterLabelKey: ClusterLabelValue},
	})
	if err != nil {
		return nil, err
	}
	catalog := compiler.Compile(contents)
	return &Handler{Catalog: catalog, handler: webhook.NewHandler(fixedCatalog{catalog}, log, nil)}, nil
}

// Send makes one call.
func (h *Handler) Send(ctx context.Context, call Call) Answer {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, call.Path, strings.NewReader(call.Review))
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	h.handler.ServeHTTP(recorder, request)
	return Answer{Status: recorder.Code, Body: recorder.Body.Bytes()}
}

// fixedCatalog is a [webhook.Catalogs] with no cluster behind it, as in serve --standalone.
type fixedCatalog struct{ catalog *templates.Catalog }

func (f fixedCatalog) Current() *templates.Catalog { return f.catalog }

func (f fixedCatalog) Latest(context.Context) (*templates.Catalog, error) { return f.catalog, nil }

func (fixedCatalog) Find(context.Context, *templates.Catalog, string, string) bool { return false }

func (fixedCatalog) Namespace(context.Context, string) (*metav1.ObjectMeta, error) { return nil, nil }

func (fixedCatalog) CRD(context.Context, schema.GroupKind) *templates.CRD { return nil }
