package webhook

import (
	"context"
	"encoding/json"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/undercoat-dev/undercoat/internal/registration"
)

// chartReviewer is a [Catalogs] that takes the chart's templates from a ConfigMap.
type chartReviewer interface {
	// ReviewChartTemplates may wait. Its error is the reason to refuse the write.
	ReviewChartTemplates(ctx context.Context, configMap *corev1.ConfigMap) (warnings []string, refusal error)
}

// validateChart refuses a bad value of the chart's templates, and so fails the upgrade that brings it.
func validateChart(_ context.Context, req admission.Request, lookups *lookups) response {
	reviewer, canReview := lookups.catalogs.(chartReviewer)
	if !canReview || !writesObject(req.Operation, req.SubResource) {
		return response{}
	}
	var configMap corev1.ConfigMap
	if req.Kind.Kind != "ConfigMap" || json.Unmarshal(req.Object.Raw, &configMap) != nil {
		return refused(http.StatusBadRequest, registration.ChartPath+" checks a ConfigMap, and this is none")
	}
	warnings, refusal := lookups.chart.get(lookups, func(ctx context.Context) ([]string, error) {
		return reviewer.ReviewChartTemplates(ctx, &configMap)
	})
	if refusal != nil {
		// While the call is pending, this answer is thrown away.
		return refused(http.StatusBadRequest, refusal.Error())
	}
	return response{warnings: warnings}
}
