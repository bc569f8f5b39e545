package webhook

import (
	"cmp"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// auditKey follows the webhook's name and a slash in the API server's audit log.
	auditKey = "would-change"
	// maxAuditBytes keeps a template from bloating that log.
	maxAuditBytes = 4096
)

// auditText says which fields each template in Audit mode would change.
func auditText(audits []templates.Audit) string {
	entries := make([]string, len(audits))
	for i, audit := range audits {
		entries[i] = audit.Template + ": " + cmp.Or(strings.Join(audit.Paths, ", "), "would refuse the object")
	}
	return excerpt.Within(printable.Line(strings.Join(entries, "; ")), maxAuditBytes)
}
