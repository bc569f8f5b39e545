package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// warnOfQuoting names values such as an unquoted on or 8080, which the API server refuses before any
// webhook sees them. Other faults are skipped: the cluster may know fields that this release does not.
func warnOfQuoting(cmd *cobra.Command, document *manifest.Document) {
	kind := kube.KindOf(document.Root)
	for _, problem := range schema.Builtin(kind.Group, kind.Kind).Schema(kind.Version).Check(document.Root, schema.CheckOptions{}) {
		if problem.Cause != schema.NeedsQuotes && problem.Cause != schema.NeedsNoQuotes {
			continue
		}
		var field strings.Builder
		for _, step := range problem.Path {
			if _, err := strconv.Atoi(step); err == nil {
				field.WriteString("[" + step + "]")
			} else {
				field.WriteString("." + step)
			}
		}
		warn(cmd, "%s:%d: %s: %s", document.File, document.LineOf(problem.Path...), strings.TrimPrefix(field.String(), "."), problem.Message)
	}
}
