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
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/registration"
	"github.com/undercoat-dev/undercoat/templates"
)

// storedTemplate is what validation reads of a template of either kind.
type storedTemplate struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec json.RawMessage `json:"spec"`
}

// validate refuses a template that can never work, and a save or a deletion that would switch a
// policy off. It warns of what may yet arrive, and of what a deletion may break.
func validate(_ context.Context, req admission.Request, lookups *lookups) response {
	deletes := req.Operation == admissionv1.Delete
	if !writesObject(req.Operation, req.SubResource) && !deletes {
		return response{}
	}
	if req.Kind.Group != v1alpha1.GroupVersion.Group {
		return refused(http.StatusBadRequest, fmt.Sprintf("%s checks templates, and this is a %s", registration.ValidatePath, req.Kind.Kind))
	}
	catalog := lookups.catalogs.Current()
	if deletes && req.Namespace != "" {
		// A tenant's deletion is never refused, not even by a replica that has no catalog yet.
		return response{warnings: []string{deletionWarning(catalog, req.Namespace, req.Name)}}
	}
	if catalog == nil {
		return starting
	}
	// A policy that was saved a moment ago must already protect its parents. Tenants cannot break
	// one, so they cause no reads.
	if req.Namespace == "" {
		if targets := targetsOf(req.Object.Raw); len(targets) > 0 && lookups.readSchemasOf(targets) != nil {
			return starting // This answer is thrown away, and the review runs again after the read.
		}
		var err error
		if catalog, err = lookups.latestCatalog(); err != nil {
			return refused(http.StatusServiceUnavailable, fmt.Sprintf("cannot tell whether a policy depends on this template: %v: try again", err))
		}
	}
	object := req.Object.Raw
	if deletes {
		object = req.OldObject.Raw // The deletion of a collection has no request.name.
	}
	var template storedTemplate
	if err := unmarshalIfPresent(object, &template); err != nil {
		return refused(http.StatusBadRequest, fmt.Sprintf("the template cannot be read: %v", err))
	}
	if deletes {
		answer := responseTo(catalog.Review("", template.Metadata.Name, nil))
		if answer.code == 0 {
			answer.warnings = append(answer.warnings, deletionWarning(catalog, "", template.Metadata.Name))
		}
		return answer
	}
	answer := reviewSave(catalog, req.Namespace, template, lookups)
	if req.Namespace == "" && answer.code == 0 {
		// The latest catalog may lack the BaseTemplates, so the one in force answers.
		if namespaces := lookups.catalogs.Current().NamespacesThatCreate(template.Metadata.Name); len(namespaces) > 0 {
			answer.warnings = append(answer.warnings, nameTakenWarning(namespaces))
		}
	}
	return answer
}

// targetsOf returns the kinds that a template names, if it can be read.
func targetsOf(template []byte) []schema.GroupKind {
	var stored struct {
		Spec struct {
			Target  *v1alpha1.Target
			Targets []v1alpha1.Target
		}
	}
	if json.Unmarshal(template, &stored) != nil {
		return nil
	}
	return writtenTargets(&v1alpha1.TemplateSpec{Target: stored.Spec.Target, Targets: stored.Spec.Targets})
}

// writtenTargets is empty for a template that is for Pods by default.
func writtenTargets(spec *v1alpha1.TemplateSpec) []schema.GroupKind {
	if spec.Target == nil && len(spec.Targets) == 0 {
		return nil
	}
	return kube.TargetsOf(spec)
}

func reviewSave(catalog *templates.Catalog, namespace string, template storedTemplate, lookups *lookups) response {
	name := template.Metadata.Name
	var spec v1alpha1.TemplateSpec
	if err := unmarshalIfPresent(template.Spec, &spec); err != nil {
		return refused(http.StatusBadRequest, fmt.Sprintf("template %q: spec: %v", name, err))
	}
	problems := catalog.Review(namespace, name, &spec)
	if targets := writtenTargets(&spec); len(targets) > 0 && slices.ContainsFunc(problems, func(p templates.Problem) bool { return p.Pending }) {
		// Any other kind is refused in a BaseTemplate, so a tenant causes few reads.
		if namespace != "" {
			targets = slices.DeleteFunc(targets, func(kind schema.GroupKind) bool { return catalog.PodTemplatePath(kind) == nil })
		}
		if crds := lookups.definitionsOf(targets); len(crds) > 0 {
			problems = catalog.Review(namespace, name, &spec, crds...)
		}
	}
	return responseTo(problems)
}

func unmarshalIfPresent[T any](data []byte, into *T) error {
	if len(data) == 0 {
		return nil
	}
	return json.Unmarshal(data, into)
}

// responseTo refuses for a problem that is final, and warns of one that is pending.
func responseTo(problems []templates.Problem) response {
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
