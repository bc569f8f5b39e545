package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/undercoat-dev/undercoat/internal/cli/drift"
)

type driftFlags struct {
	survey               surveyFlags
	engine               engineFlags
	fix, dryRun, rollout bool
	audit                bool
}

func newDriftCommand() *cobra.Command {
	var f driftFlags
	cmd := &cobra.Command{
		Use:   "drift",
		Short: "Find live objects that missed a template or carry an old revision",
		Long: `Find live objects that missed a template or carry an old revision. Each Pod, sandbox and object of
a targeted kind goes through the engine again. Findings are grouped by the workload that owns them,
with what would change and the fix. The exit status is 1 if there are any.

With --fix, the objects are patched with your own rights, where the fields can change, and the exit
status is 1 only if something is left. Nothing is deleted or restarted: a workload whose patch
would start a rollout is only reported, unless you add --rollout. --dry-run shows the patches.

With --audit, it lists instead what the templates in Audit mode would change or refuse if the
objects were created again, and in the next Pod of each workload that has none. The exit status is
1 if they would do anything.

With -t, the files take the place of the live templates of the same names, and only the objects
that this edit would touch are shown.`,
		Example: `  # What is out of date, in the whole cluster?
  undercoat drift -A

  # What would this edit touch in one namespace?
  undercoat drift -n shop -t web.yaml

  # What would the templates in Audit mode do?
  undercoat drift -A --audit

  # See the patches, then make them
  undercoat drift -n shop --fix --dry-run
  undercoat drift -n shop --fix

  # Show the findings on a dashboard that reads openreports.io
  undercoat drift -A -o policyreport | kubectl apply -f -

  # List the fixes
  undercoat drift -A -o json | jq -r .cure`,
		Args: f.check,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.survey.register(cmd, policyReportFormat)
	f.engine.register(cmd.Flags())
	cmd.Flags().Lookup("templates").Usage = "a file or folder of edited templates, to see what they would touch; each `PATH` is a layer"
	cmd.Flags().BoolVar(&f.audit, "audit", false, "list what the templates in Audit mode would change or refuse")
	cmd.Flags().BoolVar(&f.fix, "fix", false, "patch the objects up to date, where their fields can change")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "with --fix, show the patches and store nothing")
	cmd.Flags().BoolVar(&f.rollout, "rollout", false, "with --fix, also patch the workloads whose controllers then replace their Pods")
	return cmd
}

func (f *driftFlags) check(cmd *cobra.Command, args []string) error {
	if f.fix && len(f.engine.paths) > 0 {
		return errors.New("--fix takes only the cluster's own templates: apply the files of -t first, then run it without -t")
	}
	if f.fix && f.audit {
		return errors.New("--fix does not go with --audit, whose templates change nothing: set their mode to Apply, then run --fix alone")
	}
	if f.dryRun && !f.fix {
		return errors.New("--dry-run needs --fix: without that, drift changes nothing anyway")
	}
	if f.dryRun && f.survey.output == policyReportFormat {
		return errors.New("--dry-run does not go with -o policyreport, which would report objects as fixed that are not: leave out --fix and --dry-run")
	}
	if f.rollout && !f.fix {
		return errors.New("--rollout needs --fix: without that, drift changes nothing")
	}
	return f.survey.check(cmd, args)
}

func (f *driftFlags) run(cmd *cobra.Command) error {
	if _, err := f.engine.options(); err != nil {
		return err
	}
	cluster, current, err := f.survey.cluster.connect()
	if err != nil {
		return err
	}
	options := drift.Options{
		Namespace: f.survey.scope(current), LookUpNamespace: cluster.LookUpNamespace, LookUpOwner: cluster.LookUpOwner,
		LacksRightsFor: cluster.LacksRightsFor,
		Fix:            f.fix, DryRun: f.dryRun, Rollout: f.rollout, Audit: f.audit,
	}
	if options.Namespace != "" {
		// A misspelt namespace would pass for a clean one.
		if found, err := cluster.LookUpNamespace(cmd.Context(), options.Namespace); err == nil && found == nil {
			return fmt.Errorf("namespace %q does not exist: check -n", options.Namespace)
		}
	}
	if options.Catalog, err = liveCatalog(cmd, cluster, &f.engine, options.Namespace); err != nil {
		return err
	}
	state := "out of date"
	if len(f.engine.paths) > 0 {
		state = "touched by this edit"
		unedited := f.engine
		unedited.paths = nil
		if options.Baseline, err = liveCatalog(cmd, cluster, &unedited, options.Namespace); err != nil {
			return err
		}
		if err := brokenByEdit(options); err != nil {
			return err
		}
	}
	if f.audit {
		state = auditState
	}
	status := statusLine(cmd.ErrOrStderr())
	options.Progress = func(resource string, checked, found int) {
		status(fmt.Sprintf("%s: %d checked, %d %s", resource, checked, found, state))
	}
	report, scanErr := drift.Scan(cmd.Context(), cluster.Config, options)
	status("")
	if report == nil {
		return scanErr
	}
	write := report.WriteText
	switch f.survey.output {
	case "json":
		write = report.WriteJSON
	case policyReportFormat:
		write = func(w io.Writer) error {
			return f.writePolicyReports(cmd.Context(), w, cluster, report, options.Namespace, scanErr != nil)
		}
	}
	return errors.Join(scanErr, warnOfUntried(cmd.ErrOrStderr(), report), f.print(cmd.OutOrStdout(), write, report, state))
}

// brokenByEdit returns the problems that only the edited catalog has. A template that is not Ready
// matches nothing, so that a broken edit would seem to touch little.
func brokenByEdit(options drift.Options) error {
	known := map[string]bool{}
	for _, info := range options.Baseline.Templates() {
		for _, problem := range info.Problems {
			known[problem.Error()] = true
		}
	}
	var errs []error
	for _, info := range options.Catalog.Templates() {
		for _, problem := range info.Problems {
			if !known[problem.Error()] {
				errs = append(errs, problem)
			}
		}
	}
	return errors.Join(errs...)
}

func (f *driftFlags) print(w io.Writer, write func(io.Writer) error, report *drift.Report, state string) error {
	summary := fmt.Sprintf("%d of %d objects %s", report.Found, report.Checked, state)
	if f.fix {
		summary = fmt.Sprintf("%d of %d objects %s, %d left %s", report.Patched, report.Checked, report.PatchedText(), report.Found, state)
	}
	if report.Same > 0 {
		summary += fmt.Sprintf("; %d more would come out the same, and need nothing", report.Same)
	}
	err := write(w)
	if err == nil && report.Found > 0 {
		return errors.New(summary)
	}
	if err == nil && f.survey.output == "text" {
		_, err = fmt.Fprintln(w, summary)
	}
	return err
}

// statusLine returns a function that rewrites one line of a terminal, and does nothing in a pipe.
func statusLine(w io.Writer) func(text string) {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func(string) {}
	}
	width := 0
	return func(text string) {
		width = max(width, len(text))
		_, _ = fmt.Fprintf(w, "\r%-*s\r", width, text) // progress is not worth failing for
	}
}
