package webhook

import (
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// maxTemplateSeries bounds each counter in a cluster whose templates keep changing names.
	maxTemplateSeries = 500

	// No template's name has brackets.
	tenantLabel   = "(tenant)"
	overflowLabel = "(other)"
)

// outcome is the result label of a request.
type outcome uint8

const (
	unchanged outcome = iota
	patched
	denied
	invalid
	overloaded
	panicked
)

var outcomeLabels = [...]string{"unchanged", "patched", "refused", "invalid", "overloaded", "panic"}

type metrics struct {
	requests                *prometheus.CounterVec
	durations, waits        *prometheus.HistogramVec
	uses, conflicts, audits *templateCounter
	overBudget              prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	return &metrics{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "undercoat_requests_total", Help: "Admission requests, by what became of them.",
		}, []string{"path", "result"}),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "undercoat_request_duration_seconds", Help: "Time from a request's headers to its answer.",
			Buckets: prometheus.ExponentialBuckets(0.000125, 2, 17),
		}, []string{"path"}),
		waits: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "undercoat_request_wait_seconds", Help: "Time that a request waited for its namespace's share of memory and work.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"path"}),
		overBudget: factory.NewCounter(prometheus.CounterOpts{
			Name: "undercoat_tenant_budget_refusals_total", Help: "Objects that were refused because their namespace's BaseTemplates took too much work.",
		}),
		uses:      newTemplateCounter(factory, "undercoat_template_uses_total", "Admission requests that a template was applied to."),
		conflicts: newTemplateCounter(factory, "undercoat_template_conflicts_total", "Values of a template that were left out because they conflict."),
		audits:    newTemplateCounter(factory, "undercoat_audit_changes_total", "Admission requests that a template in Audit mode would have changed or refused."),
	}
}

func (m *metrics) count(result *templates.Result) {
	for _, name := range result.Applied {
		m.uses.add(name)
	}
	for _, conflict := range result.Conflicts {
		m.conflicts.add(conflict.Template)
	}
	for _, audit := range result.Audits {
		m.audits.add(audit.Template)
	}
}

// pathMetrics are one path's series, which exist from the start so that rate() sees the first event.
type pathMetrics struct {
	requests       [len(outcomeLabels)]prometheus.Counter
	duration, wait prometheus.Observer
}

func (m *metrics) of(path string) pathMetrics {
	series := pathMetrics{duration: m.durations.WithLabelValues(path), wait: m.waits.WithLabelValues(path)}
	for i, label := range outcomeLabels {
		series.requests[i] = m.requests.WithLabelValues(path, label)
	}
	return series
}

// templateCounter counts by template, in a bounded number of series.
type templateCounter struct {
	vector *prometheus.CounterVec

	mutex  sync.Mutex
	series map[string]prometheus.Counter
}

func newTemplateCounter(factory promauto.Factory, name, help string) *templateCounter {
	return &templateCounter{series: map[string]prometheus.Counter{}, vector: factory.NewCounterVec(prometheus.CounterOpts{
		Name: name, Help: help + " All BaseTemplates count as " + tenantLabel + ".",
	}, []string{"template"})}
}

func (c *templateCounter) add(template string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if strings.Contains(template, "/") {
		template = tenantLabel
	} else if c.series[template] == nil && len(c.series) >= maxTemplateSeries {
		template = overflowLabel
	}
	if c.series[template] == nil {
		c.series[template] = c.vector.WithLabelValues(template)
	}
	c.series[template].Inc()
}
