package webhook

import (
	"cmp"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// auditKey follows the webhook's name and a slash in the API server's audit log.
	auditKey = "would-change"
	// maxAuditBytes keeps a template from bloating that log.
	maxAuditBytes = 4096
	// maxAuditSeries bounds the counter in a cluster whose templates keep changing names.
	maxAuditSeries = 500

	// No template's name has brackets.
	tenantLabel   = "(tenant)"
	overflowLabel = "(other)"
)

// auditText says which fields each template in Audit mode would change.
func auditText(audits []templates.Audit) string {
	entries := make([]string, len(audits))
	for i, audit := range audits {
		entries[i] = audit.Template + ": " + cmp.Or(strings.Join(audit.Paths, ", "), "would refuse the object")
	}
	return shorten(strings.Join(entries, "; "), maxAuditBytes)
}

// auditCounter counts by template, in a bounded number of series.
type auditCounter struct {
	counter *prometheus.CounterVec

	mutex sync.Mutex
	named map[string]bool
}

func newAuditCounter(metrics prometheus.Registerer) *auditCounter {
	return &auditCounter{named: map[string]bool{}, counter: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "undercoat_audit_changes_total",
		Help: "Admission requests that a template in Audit mode would have changed or refused. All BaseTemplates count as " + tenantLabel + ".",
	}, []string{"template"})}
}

func (a *auditCounter) count(audits []templates.Audit) {
	for _, audit := range audits {
		a.counter.WithLabelValues(a.label(audit.Template)).Inc()
	}
}

func (a *auditCounter) label(template string) string {
	if strings.Contains(template, "/") {
		return tenantLabel
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !a.named[template] && len(a.named) == maxAuditSeries {
		return overflowLabel
	}
	a.named[template] = true
	return template
}
