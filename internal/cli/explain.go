package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/undercoat-dev/undercoat/internal/cli/explain"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

func newExplainCommand() *cobra.Command {
	var flags previewFlags
	var format string
	var onlyChanged bool
	command := &cobra.Command{
		Use:   "explain [-t PATH]... (FILE... | --live KIND/NAME...)",
		Short: "Show where each field of an object comes from",
		Long: `Explain prints what admission makes of an object, with the origin of each field
beside it: a template's file and line, an override, or a server default. Then it
lists what was removed or left out, each template's value that lost and to what,
and the templates that did not match, and why.

Each FILE is a file, a folder or - for standard input. With --live the templates
are the cluster's, and KIND/NAME explains an object that is stored there.
With --old, the files are updates of the stored objects in it, as for render.

The output has colour on a terminal, unless NO_COLOR is set.`,
		Example: `  # Which template sets which field?
  undercoat explain -t templates/ pod.yaml

  # The same with the cluster's templates
  undercoat explain --live pod.yaml

  # Only the objects of a chart that the templates change
  helm template ./chart | undercoat explain -t templates/ --changed -

  # An update of the objects in stored.yaml
  undercoat explain -t templates/ --old stored.yaml app.yaml

  # A Pod that is already running
  undercoat explain --live -n shop pod/web-0

  # The fields that overrides set
  undercoat explain -t templates/ -o json pod.yaml | jq '.fields[] | select(.origin == "override")'`,
		Args: needsPaths("objects, a KIND/NAME with --live"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "yaml" && format != "json" {
				return usageError(fmt.Errorf("unknown output format %q: choose one of json, yaml", format))
			}
			reports, refused := explainArgs(cmd, &flags, args)
			if onlyChanged {
				reports = slices.DeleteFunc(reports, func(report *explain.Report) bool { return !report.Changed })
			}
			return errors.Join(refused, writeReports(cmd.OutOrStdout(), reports, format))
		},
	}
	flags.register(command.Flags())
	command.Flags().StringVarP(&format, "output", "o", "yaml", "the output `FORMAT`: json, yaml")
	command.Flags().BoolVar(&onlyChanged, "changed", false, "leave out the objects that admission does not change")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return command
}

func explainArgs(cmd *cobra.Command, flags *previewFlags, args []string) ([]*explain.Report, error) {
	if _, err := flags.engine.options(); err != nil {
		return nil, err
	}
	if faults := content.IsDNS1123Label(flags.namespace); len(faults) > 0 {
		return nil, usageError(fmt.Errorf("--namespace %q: %s", flags.namespace, faults[0]))
	}
	if err := flags.checkOld(args); err != nil {
		return nil, err
	}
	at := slices.IndexFunc(args, namesStoredObject)
	switch {
	case at < 0:
		return explainFiles(cmd, flags, args)
	case !flags.live:
		return nil, fmt.Errorf("%s: no such file: for an object in the cluster, add --live", args[at])
	case slices.ContainsFunc(args, func(arg string) bool { return !namesStoredObject(arg) }):
		return nil, usageError(fmt.Errorf("%s is no file: give either files or KIND/NAME, not both", args[at]))
	case len(flags.old) > 0:
		return nil, usageError(errors.New("--old is for files: give the update as a file, in place of KIND/NAME"))
	case flags.user != "" || len(flags.groups) > 0 || flags.strict:
		return nil, usageError(errors.New("--user, --group and --strict are for files: a stored object has already been admitted"))
	case len(flags.use) > 0:
		return nil, usageError(errors.New("--use is for files: a stored object has already named its templates"))
	}
	return explainStored(cmd, flags, args)
}

func explainFiles(cmd *cobra.Command, flags *previewFlags, paths []string) ([]*explain.Report, error) {
	documents, unread := readDocuments(paths, cmd.InOrStdin())
	p, err := flags.newPreviewer(cmd, documents, unread)
	if err != nil {
		return nil, err
	}
	var reports []*explain.Report
	for _, document := range documents {
		for _, item := range document.Items() {
			if report, err := p.explain(item); err != nil {
				p.refusals = append(p.refusals, fmt.Errorf("%s: %w", describe(item), err))
			} else {
				reports = append(reports, report)
			}
		}
	}
	p.warnOfBrokenTemplates()
	return reports, errors.Join(p.refusals...)
}

func (p *previewer) explain(document *manifest.Document) (*explain.Report, error) {
	request, err := p.requestFor(document)
	if err != nil {
		return nil, err
	}
	result, err := p.preview(p.cmd.Context(), request)
	if err != nil {
		return nil, err
	}
	report := explain.Preview(p.catalog, result)
	if stored := p.old[p.keyOf(document.Root)]; stored != nil {
		var asNew []explain.Field
		request.OldObject = nil
		// An update can pass where a create is refused, as when a template is gone.
		if created, err := p.preview(p.cmd.Context(), request); err == nil {
			asNew = explain.Preview(p.catalog, created).Fields
		}
		report.AsUpdateOf(fmt.Sprintf("%s:%d", stored.File, stored.Line), asNew)
	}
	report.Source = fmt.Sprintf("%s:%d", document.File, document.Line)
	return report, nil
}

func writeReports(out io.Writer, reports []*explain.Report, format string) error {
	file, isFile := out.(*os.File)
	colour := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	encoder := json.NewEncoder(printable.JSON(out))
	encoder.SetEscapeHTML(false)
	separator := ""
	for _, report := range reports {
		var err error
		if format == "json" {
			err = encoder.Encode(report)
		} else {
			_, err = io.WriteString(out, separator+report.Text(colour))
		}
		if err != nil {
			return err
		}
		separator = "---\n"
	}
	return nil
}
