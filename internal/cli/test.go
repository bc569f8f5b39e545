package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/undercoat-dev/undercoat/internal/cli/cases"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

type testFlags struct {
	engine engineFlags
	update bool
	junit  string
}

func newTestCommand() *cobra.Command {
	var flags testFlags
	command := &cobra.Command{
		Use:   "test PATH...",
		Short: "Run test cases against templates",
		Long: `Test runs the cases in each PATH, a file or a folder. It contacts no cluster.
A case uses the templates in its own folder, unless -t or spec.templates names others:

  apiVersion: undercoat.dev/v1alpha1
  kind: TemplateTest
  metadata: {name: a Pod does not run as root}
  spec:
    use: [builtin.restricted]
    input:
      apiVersion: v1
      kind: Pod
      metadata: {name: shop}
      spec: {containers: [{name: app, image: nginx}]}
    expect:        # result, resultFile, contains, unchanged or refusal; and warnings
      contains:
        spec: {securityContext: {runAsNonRoot: true}}

With a stored object in spec.old, the input is an update of it.`,
		Example: `  # Run every case beneath a folder
  undercoat test templates/

  # Record the results after an intended change
  undercoat test --update templates/

  # Cases that are kept apart, with a report for CI
  undercoat test -t templates/ --junit report.xml tests/`,
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 || slices.Contains(paths, stdinPath) {
				return errors.New("name a file or folder of cases")
			}
			return nil
		},
		RunE: flags.run,
	}
	flags.engine.register(command.Flags())
	command.Flags().BoolVar(&flags.update, "update", false, "rewrite expect.result, expect.resultFile and expect.warnings where they differ, and fill in cases that expect nothing")
	command.Flags().StringVar(&flags.junit, "junit", "", "also write a JUnit XML report to `FILE`")
	return command
}

func (f *testFlags) run(cmd *cobra.Command, paths []string) error {
	options, err := f.engine.options()
	if err != nil {
		return err
	}
	found, unread := cases.Find(paths)
	if len(found) == 0 && unread == nil {
		unread = fmt.Errorf("no cases found: a case is a document of kind %s, as --help shows", cases.Kind)
	}
	runner := cases.Runner{Options: options, Paths: f.engine.paths, Update: f.update}
	var verdicts []cases.Verdict
	var failed, updated int
	var out strings.Builder
	for _, c := range found {
		verdict, label, details := runner.Run(cmd.Context(), c), "ok", ""
		if verdict.Failure != "" {
			label, details = "FAIL", strings.ReplaceAll("\n"+verdict.Failure, "\n", "\n    ")
			failed++
		} else if verdict.Updated {
			label = "updated"
			updated++
		}
		out.WriteString(printable.Linef("%-4s %s:%d: %s", label, c.File, c.Line, c.Name) + details + "\n")
		for _, notice := range verdict.Notices {
			warn(cmd, "%s:%d: %s: %s", c.File, c.Line, c.Name, notice)
		}
		verdicts = append(verdicts, verdict)
	}
	if len(found) > 0 {
		fmt.Fprintf(&out, "%d passed, %d failed", len(found)-failed-updated, failed)
		if f.update {
			fmt.Fprintf(&out, ", %d updated", updated)
		}
		out.WriteByte('\n')
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), out.String())
	errs := []error{err, unread, f.writeReport(verdicts, unread)}
	if failed > 0 {
		errs = append(errs, fmt.Errorf("%d of %d cases failed", failed, len(found)))
	}
	return errors.Join(errs...)
}

// writeReport counts unreadable files as a failure, so that the report of a failed run is never green.
func (f *testFlags) writeReport(verdicts []cases.Verdict, unread error) error {
	if f.junit == "" {
		return nil
	}
	if unread != nil {
		verdicts = append(verdicts, cases.Verdict{Case: &cases.Case{Name: "reading the cases", File: "undercoat test"}, Failure: unread.Error()})
	}
	report, err := cases.JUnit(verdicts)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(f.junit), 0o755)
	}
	if err == nil {
		err = os.WriteFile(f.junit, report, 0o644)
	}
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return nil
}
