package webhook

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// hint passes on what the engine has to say about a workload, and always allows it.
func hint(ctx context.Context, req admission.Request, lookups *lookups) response {
	if !writesObject(req.Operation, req.SubResource) || lookups.catalogs.Current() == nil {
		return response{}
	}
	object, err := jsontree.Parse(req.Object.Raw)
	if err != nil {
		return response{warnings: []string{err.Error()}}
	}
	withoutObjects := func() []byte {
		rest := req.AdmissionRequest
		rest.Object, rest.OldObject = runtime.RawExtension{}, runtime.RawExtension{}
		text, _ := json.Marshal(rest) // It was decoded from JSON a moment ago.
		return text
	}
	result, err := apply(ctx, templates.Request{Parsed: object, Namespace: req.Namespace, Admission: withoutObjects}, nil, lookups)
	if err != nil {
		return response{warnings: []string{err.Error()}}
	}
	return response{warnings: result.Warnings}
}
