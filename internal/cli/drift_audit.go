package cli

import (
	"fmt"
	"io"

	"github.com/undercoat-dev/undercoat/internal/cli/drift"
)

// auditState completes "3 of 41 objects" in the summary of drift --audit.
const auditState = "would be changed or refused by templates in Audit mode"

// warnOfUntried keeps a report from passing for complete when no trial could be made on some objects.
func warnOfUntried(w io.Writer, report *drift.Report) error {
	if report.Untried == 0 {
		return nil
	}
	_, err := fmt.Fprintf(w, "warning: the report lacks %d of %d objects, because the templates in force would refuse them or their next Pod: %s\n",
		report.Untried, report.Checked, report.UntriedText())
	return err
}
