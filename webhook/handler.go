// Package webhook answers the API server's admission requests, and says how to register for them.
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

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/registration"
	"github.com/undercoat-dev/undercoat/templates"
)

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
	// It is first called with a context that has already ended, to which it must answer from memory or
	// return an error. After an error it is called again, and may then wait.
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

// Owners is what a [Catalogs] can add, so that a Pod keeps a value that equals the API server's default
// if the author of its workload wrote it.
type Owners interface {
	// WrittenPodTemplate fits LookUpOwner in [templates.Request]. Like Namespace, it is first called with
	// a context that has already ended. It may keep the owner, whose strings are copies.
	WrittenPodTemplate(ctx context.Context, owner templates.Owner) ([]byte, error)
}

// RuntimeClasses is what a [Catalogs] can add, so that a Pod whose runtime class is overridden loses the
// old class's node selector and keeps its own.
type RuntimeClasses interface {
	// RuntimeClassSelector fits LookUpRuntimeClass in [templates.Request]. Like Namespace, it is first
	// called with a context that has already ended.
	RuntimeClassSelector(ctx context.Context, name string) (map[string]string, error)
}

// Reinvocation is what a [Catalogs] can add, so that a Pod gets the pull secrets of a template's
// service account beside those of the template.
type Reinvocation interface {
	// IsReinvoked reports whether the webhook is registered with reinvocationPolicy IfNeeded, as by [Registration].
	IsReinvoked() bool
}

// NewHandler returns the handler of the paths that [Registration] registers:
// POST /mutate for objects, /validate for templates and /hint for annotations that will not work.
// It adds its metrics to the registerer, which may be nil.
func NewHandler(catalogs Catalogs, log logr.Logger, registerer prometheus.Registerer) http.Handler {
	return newHandler(catalogs, log, newMetrics(registerer), newGate())
}

func newHandler(catalogs Catalogs, log logr.Logger, metrics *metrics, gate *gate) http.Handler {
	mux := http.NewServeMux()
	for path, review := range map[string]reviewer{
		registration.MutatePath:   fastReviewer(mutator{metrics: metrics}.mutate),
		registration.ValidatePath: libraryReviewer(validate),
		registration.HintPath:     libraryReviewer(hint),
	} {
		mux.Handle("POST "+path, &endpoint{review: review, catalogs: catalogs, log: log, gate: gate, metrics: metrics.of(path)})
	}
	if _, checksChart := catalogs.(chartReviewer); checksChart {
		path := registration.ChartPath
		mux.Handle("POST "+path, &endpoint{review: libraryReviewer(validateChart), catalogs: catalogs, log: log, gate: gate, metrics: metrics.of(path)})
	}
	return mux
}

var starting = refused(http.StatusServiceUnavailable, "Undercoat is starting and has not read its templates yet: try again")

// mutator decides on objects, and counts what the templates did to them.
type mutator struct{ metrics *metrics }

func (m mutator) mutate(ctx context.Context, req *request, lookups *lookups) response {
	if !req.isMutable() {
		return response{}
	}
	request := templates.Request{Parsed: req.object, Subresource: req.subresource, Namespace: req.namespace, Admission: req.withoutObjects}
	if req.operation == admissionv1.Update {
		if req.oldObject.Kind() != jsontree.Object {
			return refused(http.StatusBadRequest, "request.oldObject of an update must be a map, and is "+req.oldObject.Kind().String())
		}
		request.OldObject = req.oldObject.Append(nil)
	}
	if lookups.catalogs.Current() == nil {
		return starting
	}
	result, err := apply(ctx, request, req.oldObject, lookups)
	if errors.Is(err, templates.ErrTenantBudget) {
		m.metrics.overBudget.Inc()
	}
	if err != nil {
		return refusedFor(err)
	}
	m.metrics.count(result)
	recordAudits(lookups.catalogs, req, result.Audits)
	return response{patch: result.Patch, warnings: result.Warnings, audit: auditText(result.Audits), auditRemovals: removalsText(result.Audits)}
}

// apply runs the engine on the request's object. It returns errPending if a lookup has to come first.
func apply(ctx context.Context, request templates.Request, oldObject *jsontree.Node, lookups *lookups) (*templates.Result, error) {
	current := lookups.catalogs.Current()
	catalog, err := lookups.catalogOfFirstCall(current, request.Namespace, request.Parsed, oldObject)
	if err != nil {
		return nil, err
	}
	request.LookUpNamespace, request.LookUpOwner, request.LookUpRuntimeClass = lookups.namespace, lookups.owner, lookups.runtimeClass
	if registered, ok := lookups.catalogs.(Reinvocation); ok {
		request.IsReinvoked = registered.IsReinvoked()
	}
	result, err := catalog.Apply(ctx, request)
	if unknown, ok := errors.AsType[*templates.UnknownTemplateError](err); ok && !lookups.isPending() {
		lookups.find(current, request.Namespace, unknown.Name)
	}
	// The engine skips a lenient policy whose namespace it cannot read, so err alone does not tell.
	if lookups.isPending() {
		return nil, errPending
	}
	return result, err
}
