package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// formats are the values of -o. Each adds one outcome to the output so far.
var formats = map[string]func(out *bytes.Buffer, o outcome){
	"yaml":  writeYAML,
	"json":  writeJSON,
	"patch": writePatch,
}

func newRenderCommand() *cobra.Command {
	var flags previewFlags
	var format string
	formatNames := strings.Join(slices.Sorted(maps.Keys(formats)), ", ")
	command := &cobra.Command{
		Use:   "render [-t PATH]... FILE...",
		Short: "Show what admission would make of objects",
		Long: `Render runs objects through the webhook's own engine and prints the result. It
contacts no cluster. Each FILE is a file, a folder or - for standard input.

A Pod is treated as if sent with kubectl apply. For a Deployment or another
workload, the pod template shows what its Pods will get.`,
		Example: `  # A Pod that names its template in the annotation undercoat.dev/template
  undercoat render -t templates/ pod.yaml

  # Try a template on a whole chart
  helm template shop ./chart | undercoat render -t templates/ --use web -

  # The JSON patch for one cluster
  undercoat render -t templates/ --cluster-name prod-eu --cluster-label env=prod -o patch pod.yaml`,
		Args: needsPaths("objects"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			write, known := formats[format]
			if !known {
				return usageError(fmt.Errorf("unknown output format %q: choose one of %s", format, formatNames))
			}
			outcomes, refused := flags.preview(cmd, paths)
			var out bytes.Buffer
			for _, o := range outcomes {
				write(&out, o)
			}
			_, err := out.WriteTo(cmd.OutOrStdout())
			return errors.Join(refused, err)
		},
	}
	flags.register(command.Flags())
	command.Flags().StringVarP(&format, "output", "o", "yaml", "the output `FORMAT`: "+formatNames)
	return command
}

// writeYAML prints an untouched document as it was written.
func writeYAML(out *bytes.Buffer, o outcome) {
	text := o.document.Text
	if o.patch != nil || text == "" {
		text = string(manifest.ToYAML(o.object))
	}
	if out.Len() > 0 && !manifest.StartsWithMarker(text) {
		out.WriteString("---\n")
	}
	out.WriteString(text)
}

func writeJSON(out *bytes.Buffer, o outcome) { out.WriteString(o.object.String() + "\n") }

func writePatch(out *bytes.Buffer, o outcome) {
	if o.patch == nil {
		out.WriteString("[]")
	}
	out.Write(o.patch)
	out.WriteByte('\n')
}
