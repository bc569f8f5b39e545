package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// validate refuses a template that can never work, and a save or a deletion that would switch a
// policy off. It warns of what may yet arrive.
func (h handler) validate(ctx context.Context, req *request) response {
	deletes := req.operation == admissionv1.Delete && req.namespace == ""
	if !req.writesObject() && !deletes {
		return response{}
	}
	if req.kind.Group != v1alpha1.GroupVersion.Group {
		return refused(http.StatusBadRequest, fmt.Sprintf("%s checks templates, and this is a %s", validatePath, req.kind.Kind))
	}
	catalog := h.catalogs.Current()
	if catalog == nil {
		return starting
	}
	// A policy that was saved a moment ago must already protect its parents. Tenants cannot break
	// one, so they cause no reads.
	if req.namespace == "" {
		var err error
		if catalog, err = h.catalogs.Latest(ctx); err != nil {
			return refused(http.StatusServiceUnavailable, fmt.Sprintf("cannot tell whether a policy depends on this template: %v: try again", err))
		}
	}
	if deletes {
		// The deletion of a collection has no request.name.
		return verdict(catalog.Review("", req.fields.At("oldObject", "metadata", "name").Text(), nil))
	}
	return h.reviewSave(ctx, catalog, req)
}

func (h handler) reviewSave(ctx context.Context, catalog *templates.Catalog, req *request) response {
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
