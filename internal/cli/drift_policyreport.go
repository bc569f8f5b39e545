package cli

import (
	"context"
	"io"
	"time"

	"github.com/undercoat-dev/undercoat/internal/cli/drift"
	"github.com/undercoat-dev/undercoat/internal/cli/live"
)

const policyReportFormat = "policyreport"

// series names the kind of scan, so that its reports neither replace nor empty those of another kind.
func (f *driftFlags) series() string {
	series := "drift"
	if f.audit {
		series = "audit"
	}
	if len(f.engine.paths) > 0 {
		series += "-preview"
	}
	return series
}

// writePolicyReports takes the namespace that was scanned, and whether the scan missed some objects.
func (f *driftFlags) writePolicyReports(ctx context.Context, w io.Writer, cluster *live.Cluster, report *drift.Report, namespace string, isIncomplete bool) error {
	objects, err := drift.Connect(cluster.Config)
	if err != nil {
		return err
	}
	reports := drift.PolicyReports{
		Objects: objects, Series: f.series(), Namespace: namespace, Time: time.Now(),
		IsIncomplete: isIncomplete, HasWarnings: cluster.HasWarned,
	}
	return reports.Write(ctx, w, report)
}
