package webhook

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	mutatePath   = "/mutate"
	validatePath = "/validate"
	hintPath     = "/hint"
)

// maxFinds allows for a full annotation and a full chain of parents, all new.
const maxFinds = 32

// Catalogs is where the handler gets its templates. It must be safe for concurrent use.
type Catalogs interface {
	// Current returns the catalog in force, or nil before the first one.
	Current() *templates.Catalog
	// Latest returns a catalog with the ClusterBaseTemplates that are stored at this moment.
	Latest(ctx context.Context) (*templates.Catalog, error)
	// Find looks further for a name that a catalog lacked, such as a template created a moment ago.
	// It reports whether Current now has more layers of that name.
	Find(ctx context.Context, lacking *templates.Catalog, namespace, name string) bool
	// Namespace returns a namespace's name, labels and annotations, or nil if there is no such namespace.
	Namespace(ctx context.Context, name string) (*metav1.ObjectMeta, error)
	// CRD returns the definition of a kind that no template targets yet, or nil.
	CRD(ctx context.Context, kind schema.GroupKind) *templates.CRD
}

// History is what a [Catalogs] can add, so that an edit between the API server's two calls for one
// object does not give the object a mix of two revisions.
type History interface {
	// WithRevisions returns a recent catalog for which [templates.Catalog.HasRevisions] holds, or nil.
	// It may wait a moment for one.
	WithRevisions(ctx context.Context, namespace, applied string) *templates.Catalog
}

// NewHandler returns the handler of the paths that [Registration] registers:
// POST /mutate for objects, /validate for templates and /hint for workloads.
// It adds its metrics to the registerer, which may be nil.
func NewHandler(catalogs Catalogs, log logr.Logger, registerer prometheus.Registerer) http.Handler {
	h := handler{catalogs, newMetrics(registerer)}
	mux, gate := http.NewServeMux(), newGate()
	for path, decide := range map[string]func(context.Context, *request) response{mutatePath: h.mutate, validatePath: h.validate, hintPath: h.hint} {
		mux.Handle("POST "+path, &endpoint{decide, log, gate, h.metrics.of(path)})
	}
	return mux
}

type handler struct {
	catalogs Catalogs
	metrics  *metrics
}

var starting = refused(http.StatusServiceUnavailable, "Undercoat is starting and has not read its templates yet: try again")

func (h handler) mutate(ctx context.Context, req *request) response {
	if req.operation != admissionv1.Create || !req.writesObject() {
		return response{}
	}
	if h.catalogs.Current() == nil {
		return starting
	}
	result, err := h.apply(ctx, req)
	if err != nil {
		return refused(http.StatusBadRequest, err.Error())
	}
	h.metrics.count(result)
	return response{patch: result.Patch, warnings: result.Warnings, audit: auditText(result.Audits)}
}

// hint passes on what the engine has to say about a workload, and always allows it.
func (h handler) hint(ctx context.Context, req *request) response {
	if !req.writesObject() || h.catalogs.Current() == nil {
		return response{}
	}
	result, err := h.apply(ctx, req)
	if err != nil {
		return response{warnings: []string{err.Error()}}
	}
	return response{warnings: result.Warnings}
}

func (h handler) apply(ctx context.Context, req *request) (*templates.Result, error) {
	request := templates.Request{
		Parsed: req.object, Namespace: req.namespace,
		LookUpNamespace: h.catalogs.Namespace, Admission: req.withoutObjects,
	}
	for finds := 0; ; finds++ {
		catalog := h.catalogs.Current()
		result, err := h.ofFirstCall(ctx, catalog, req).Apply(ctx, request)
		unknown, ok := errors.AsType[*templates.UnknownTemplateError](err)
		if !ok || finds == maxFinds || !h.catalogs.Find(ctx, catalog, req.namespace, unknown.Name) {
			return result, err
		}
	}
}

// ofFirstCall returns the catalog that answered the API server's first call for the object.
func (h handler) ofFirstCall(ctx context.Context, current *templates.Catalog, req *request) *templates.Catalog {
	path := []string{"metadata", "annotations", v1alpha1.AppliedAnnotation}
	applied := req.object.At(path...).Text()
	history, ok := h.catalogs.(History)
	if !ok || applied == "" || current.HasRevisions(req.namespace, applied) || !authorship.AddedInAdmission(req.object, path...) {
		return current
	}
	if earlier := history.WithRevisions(ctx, req.namespace, applied); earlier != nil {
		return earlier
	}
	return current
}
