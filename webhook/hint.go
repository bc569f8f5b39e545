package webhook

import (
	"context"
	"encoding/json"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/undercoat-dev/undercoat/templates"
)

// hint warns of the annotations in a write that will not work, and always allows it.
func hint(ctx context.Context, req admission.Request, lookups *lookups) response {
	lookups.onlyWarns = true
	catalog := lookups.catalogs.Current()
	if !writesObject(req.Operation, req.SubResource) || catalog == nil {
		return response{}
	}
	withoutObjects := func() []byte {
		rest := req.AdmissionRequest
		rest.Object, rest.OldObject = runtime.RawExtension{}, runtime.RawExtension{}
		text, _ := json.Marshal(rest) // It was decoded from JSON a moment ago.
		return text
	}
	request := templates.Request{Object: req.Object.Raw, Namespace: req.Namespace, Admission: withoutObjects, LookUpNamespace: lookups.namespace}
	if req.Operation == admissionv1.Update {
		request.OldObject = req.OldObject.Raw
	}
	warnings, missing := catalog.Hints(ctx, request)
	// A template that the same sync created a moment ago may not have reached the catalog yet.
	if len(missing) > 0 && !lookups.isPending() {
		lookups.find(catalog, req.Namespace, missing[0])
	}
	return response{warnings: warnings}
}
