package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	mutatePath   = "/mutate"
	validatePath = "/validate"
	hintPath     = "/hint"
)

// maxFinds is the most templates that an annotation can name.
const maxFinds = 16

// Catalogs is where the handler gets its templates. It must be safe for concurrent use.
type Catalogs interface {
	// Current returns the catalog in force, or nil before the first one.
	Current() *templates.Catalog
	// Find looks further for a template that a catalog lacked, such as one created a moment ago.
	// It reports whether Current now has it.
	Find(ctx context.Context, namespace, name string) bool
	// CRD returns the definition of a kind that no template targets yet, or nil.
	CRD(ctx context.Context, kind schema.GroupKind) *templates.CRD
}

// NewHandler returns the handler of the paths that [Registration] registers:
// POST /mutate for objects, /validate for templates and /hint for workloads.
func NewHandler(catalogs Catalogs, log logr.Logger) http.Handler {
	h := handler{catalogs}
	mux := http.NewServeMux()
	mux.Handle("POST "+mutatePath, endpoint{h.mutate, log})
	mux.Handle("POST "+validatePath, endpoint{h.validate, log})
	mux.Handle("POST "+hintPath, endpoint{h.hint, log})
	return mux
}

type handler struct{ catalogs Catalogs }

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
	return response{patch: result.Patch, warnings: result.Warnings}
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
	request := templates.Request{Object: req.object.Append(nil), Namespace: req.namespace}
	for finds := 0; ; finds++ {
		result, err := h.catalogs.Current().Apply(ctx, request)
		unknown, ok := errors.AsType[*templates.UnknownTemplateError](err)
		if !ok || finds == maxFinds || !h.catalogs.Find(ctx, req.namespace, unknown.Name) {
			return result, err
		}
	}
}

// validate refuses a template that can never work, and warns of what may yet arrive.
func (h handler) validate(ctx context.Context, req *request) response {
	if !req.writesObject() {
		return response{}
	}
	if req.kind.Group != v1alpha1.GroupVersion.Group {
		return refused(http.StatusBadRequest, fmt.Sprintf("%s checks templates, and this is a %s", validatePath, req.kind.Kind))
	}
	catalog := h.catalogs.Current()
	if catalog == nil {
		return starting
	}
	name := req.object.At("metadata", "name").Text()
	var spec v1alpha1.TemplateSpec
	if err := json.Unmarshal(req.object.Get("spec").Append(nil), &spec); err != nil {
		return refused(http.StatusBadRequest, fmt.Sprintf("template %q: spec: %v", name, err))
	}
	problems := catalog.Review(req.namespace, name, &spec)
	if spec.Target != nil && slices.ContainsFunc(problems, func(p templates.Problem) bool { return p.Pending }) {
		if crd := h.catalogs.CRD(ctx, schema.GroupKind{Group: spec.Target.Group, Kind: spec.Target.Kind}); crd != nil {
			problems = catalog.Review(req.namespace, name, &spec, crd)
		}
	}
	return verdict(problems)
}

func verdict(problems []templates.Problem) response {
	var answer response
	var faults []string
	for _, problem := range problems {
		if problem.Pending {
			answer.warnings = append(answer.warnings, problem.Error())
		} else {
			faults = append(faults, problem.Error())
		}
	}
	if len(faults) > 0 {
		// Not 422: for that code kubectl prints the status's causes in place of its message.
		answer.code, answer.reason = http.StatusBadRequest, strings.Join(faults, "\n")
	}
	return answer
}
