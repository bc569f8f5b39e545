package webhook

import (
	"cmp"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// These keys follow the webhook's name and a slash in the API server's audit log.
	auditKey    = "would-change"
	removalsKey = "would-remove"
	// maxAuditBytes keeps a template from bloating that log.
	maxAuditBytes = 4096
)

// auditText says which fields each template in Audit mode would change.
func auditText(audits []templates.Audit) string {
	entries := make([]string, len(audits))
	for i, audit := range audits {
		entries[i] = audit.Template + ": " + cmp.Or(strings.Join(audit.Paths, ", "), "would refuse the object")
	}
	return annotationOf(entries)
}

// removalsText says which of those fields each would remove.
func removalsText(audits []templates.Audit) string {
	var entries []string
	for _, audit := range audits {
		if len(audit.Removed) > 0 {
			entries = append(entries, audit.Template+": "+strings.Join(audit.Removed, ", "))
		}
	}
	return annotationOf(entries)
}

func annotationOf(entries []string) string {
	return excerpt.Within(printable.Line(strings.Join(entries, "; ")), maxAuditBytes)
}

// auditRecorder is a [Catalogs] that tells each template in Audit mode of its findings.
type auditRecorder interface {
	// RecordAudits must not wait, nor keep the object.
	RecordAudits(object *jsontree.Node, audits []templates.Audit)
}

// recordAudits is the webhook's only side effect. It is registered with sideEffects NoneOnDryRun.
func recordAudits(catalogs Catalogs, req *request, audits []templates.Audit) {
	if len(audits) == 0 || req.fields.Get("dryRun").IsTrue() {
		return
	}
	if recorder, canRecord := catalogs.(auditRecorder); canRecord {
		recorder.RecordAudits(req.object, audits)
	}
}
