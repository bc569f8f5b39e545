package explain

import (
	"context"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/cli/drift"
	"github.com/undercoat-dev/undercoat/templates"
)

// retryAudits replaces the warnings of the templates in Audit mode with those that creating the object
// again would give. Only these show which of its templates' values would be replaced or removed.
func (r *Report) retryAudits(ctx context.Context, catalog *templates.Catalog, request templates.Request, ofStored *templates.Result) {
	audits, err := drift.Audits(ctx, catalog, request)
	if err != nil {
		return // The stored object's own warnings are then the best that there is.
	}
	for _, audit := range ofStored.Audits {
		r.Warnings = slices.DeleteFunc(r.Warnings, func(warning string) bool { return slices.Contains(audit.Warnings, warning) })
	}
	for _, audit := range audits {
		r.Warnings = append(r.Warnings, audit.Warnings...)
	}
}
