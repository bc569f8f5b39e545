package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

// formats are the values of -o. Each adds one outcome to the output so far.
var formats = map[string]func(out *bytes.Buffer, o outcome){
	"yaml":  writeYAML,
	"diff":  writeDiff,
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
contacts no cluster without --live. Each FILE is a file, a folder or - for
standard input. Given a ResourceList, it is a KRM function.

A Pod is treated as if sent with kubectl apply. For a Deployment or another
workload, the pod template shows what its Pods will get.

With --old, an object updates the stored one of its kind, namespace and name,
and takes its place whole, as with kubectl replace.`,
		Example: `  # A Pod that names its template in the annotation undercoat.dev/template
  undercoat render -t templates/ pod.yaml

  # In CI: fail if a template is broken, and send the objects as Argo CD would
  undercoat render --strict -t templates/ --user system:serviceaccount:argocd:argocd-application-controller app.yaml

  # Try a template on a whole chart
  helm template shop ./chart | undercoat render -t templates/ --use web -

  # What an edited template would do, among the cluster's other templates
  undercoat render --live -t web.yaml -o diff pod.yaml

  # What the next sync of a manifest would do to the stored object
  kubectl get -f app.yaml -o yaml --show-managed-fields | undercoat render -t templates/ --old - app.yaml

  # The JSON patch for one cluster
  undercoat render -t templates/ --cluster-name prod-eu --cluster-label env=prod -o patch pod.yaml`,
		Args: needsPaths("objects"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			write, known := formats[format]
			if !known {
				return usageError(fmt.Errorf("unknown output format %q: choose one of %s", format, formatNames))
			}
			if err := flags.checkOld(paths); err != nil {
				return err
			}
			documents, unread := readDocuments(paths, cmd.InOrStdin())
			if unread == nil && isResourceList(documents) {
				if format != "yaml" || flags.live {
					return usageError(errors.New("a ResourceList is answered offline, as YAML: leave out --live and -o"))
				}
				return flags.runFunction(cmd, cmd.Flags(), documents[0])
			}
			outcomes, refused := flags.previewDocuments(cmd, documents, unread)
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

// writeYAML prints what did not change as it was written.
func writeYAML(out *bytes.Buffer, o outcome) {
	text := o.document.Text
	if o.patch != nil || text == "" {
		text = o.document.Rewrite(o.object)
	}
	text = manifest.Printable(text, o.object)
	if before := printable.Document(o.document.Before); o.document.Text == "" && before != "" {
		text = before + "---\n" + text
	} else {
		text = before + text
	}
	if out.Len() > 0 && !manifest.StartsWithMarker(text) {
		out.WriteString("---\n")
	}
	out.WriteString(text + printable.Document(o.document.After))
}

// writeDiff compares each object, as kubectl diff does, with both sides in one layout.
func writeDiff(out *bytes.Buffer, o outcome) {
	if o.patch == nil {
		return
	}
	merged := (&manifest.Document{Root: o.object}).Items()
	for i, item := range o.document.Items() {
		id := printable.Line(objectID(item.Root))
		from, to := "original/"+id, "rendered/"+id
		if diff := udiff.Unified(from, to, string(manifest.ToYAML(item.Root)), string(manifest.ToYAML(merged[i].Root))); diff != "" {
			fmt.Fprintf(out, "diff -u -N %s %s\n%s", from, to, diff)
		}
	}
}

func writeJSON(out *bytes.Buffer, o outcome) { _, _ = fmt.Fprintln(printable.JSON(out), o.object) }

func writePatch(out *bytes.Buffer, o outcome) {
	if o.patch == nil {
		out.WriteString("[]")
	}
	_, _ = fmt.Fprintf(printable.JSON(out), "%s\n", o.patch)
}
