package webhook

import (
	"context"
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

func TestTheAuditAnnotationNamesTemplatesAndFields(t *testing.T) {
	answer, _ := answerOf(t, func(context.Context, *request, *lookups) response {
		return response{audit: auditText([]templates.Audit{
			{Template: "a", Paths: []string{"/spec/hostname", `/metadata/labels/"`}},
			{Template: "shop/b", Paths: nil},
		})}
	})
	if got := answer.AuditAnnotations["would-change"]; got != `a: /spec/hostname, /metadata/labels/"; shop/b: would refuse the object` {
		t.Errorf("got %q", got)
	}
}

func TestTheAuditCounterHasABoundedNumberOfSeries(t *testing.T) {
	registry := prometheus.NewRegistry()
	counter := newMetrics(registry)
	for i := range 2 * maxTemplateSeries {
		counter.count(&templates.Result{Audits: []templates.Audit{{Template: fmt.Sprint("shop/", i)}, {Template: fmt.Sprint("cluster-", i)}}})
	}
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	if got := len(families[0].GetMetric()); got != maxTemplateSeries+1 {
		t.Errorf("there are %d series", got)
	}
}

func TestRemovalsHaveAnAuditAnnotationOfTheirOwn(t *testing.T) {
	audits := []templates.Audit{{Template: "a", Paths: []string{"/x"}}, {Template: "b", Paths: []string{"/x", "/y"}, Removed: []string{"/y"}}}
	answer, _ := answerOf(t, func(context.Context, *request, *lookups) response {
		return response{audit: auditText(audits), auditRemovals: removalsText(audits)}
	})
	if got := answer.AuditAnnotations; got["would-change"] != "a: /x; b: /x, /y" || got["would-remove"] != "b: /y" {
		t.Errorf("got %q", got)
	}
}

type recordingCatalogs struct {
	Catalogs
	recorded int
}

func (r *recordingCatalogs) RecordAudits(*jsontree.Node, []templates.Audit) { r.recorded++ }

func TestADryRunIsNotRecorded(t *testing.T) {
	for fields, want := range map[string]int{`{"dryRun":true}`: 0, `{"dryRun":false}`: 1, `{}`: 1} {
		catalogs := &recordingCatalogs{}
		recordAudits(catalogs, &request{fields: jsontree.MustParse(fields)}, []templates.Audit{{Template: "a"}})
		if catalogs.recorded != want {
			t.Errorf("%s is recorded %d times", fields, catalogs.recorded)
		}
	}
}
