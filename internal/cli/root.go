// Package cli is the undercoat command line, a file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/undercoat-dev/undercoat/internal/printable"
)

const (
	exitOK      = 0
	exitFinding = 1
	exitUsage   = 2
)

// Run runs one command line, given without the program's name, and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return RunAs(ctx, "undercoat", args, stdin, stdout, stderr)
}

// RunAs is [Run] under a program name, which may be that of a kubectl plugin.
func RunAs(ctx context.Context, program string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCobraCommands(root)
	checkUsageFirst(root)
	root.SetArgs(adoptName(root, program, args))

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	printError(stderr, err)
	if !errors.As(err, new(wrongUsage)) {
		return exitFinding
	}
	_, _ = fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	return exitUsage
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "undercoat",
		Short: "Merge base templates underneath Kubernetes objects",
		Long: `Undercoat merges a base template underneath a Kubernetes object and applies
overrides on top. It runs as an admission webhook, and offline on files.

Exit status: 0 on success, 1 for a refusal or a finding, 2 for wrong usage.`,
		Example: `  # See what a Pod would become
  undercoat render -t templates/ pod.yaml

  # Validate templates
  undercoat check templates/`,
		Args:                       unknownCommand,
		RunE:                       helpOrFunction,
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError(err) })
	root.AddCommand(newRenderCommand(), newExplainCommand(), newCheckCommand(), newServeCommand(), newPingCommand())
	root.AddCommand(newTestCommand(), newDriftCommand(), newUsesCommand(), newDoctorCommand(), newSchemaCommand())
	root.AddCommand(newImportCommand(), newVersionCommand())
	root.Version = versionText()
	root.SetVersionTemplate("{{.Version}}")
	return root
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if nearest := cmd.SuggestionsFor(args[0]); len(nearest) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %s?", args[0], strings.Join(nearest, " or "))
	}
	return fmt.Errorf("unknown command %q", args[0])
}

// checkUsageFirst makes what cobra finds wrong with any command's arguments a usage error.
func checkUsageFirst(command *cobra.Command) {
	checkArgs := command.Args
	command.Args = func(cmd *cobra.Command, args []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		if checkArgs != nil {
			err = errors.Join(checkArgs(cmd, args), err)
		}
		return usageError(err)
	}
	for _, child := range command.Commands() {
		checkUsageFirst(child)
	}
}

// needsPaths accepts one or more paths, of which one may be standard input.
func needsPaths(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name a file or folder of %s, or - for standard input", what)
		}
		if i := slices.Index(args, stdinPath); i >= 0 && slices.Contains(args[i+1:], stdinPath) {
			return errors.New("standard input can be read only once: give - once")
		}
		return nil
	}
}

type wrongUsage struct{ error }

func (e wrongUsage) Unwrap() error { return e.error }

// usageError marks an error as the command line's fault, for exit status 2. Nil stays nil.
func usageError(err error) error {
	if err == nil {
		return nil
	}
	return wrongUsage{err}
}

// warn prints one line, whatever the arguments hold.
func warn(cmd *cobra.Command, format string, args ...any) {
	_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "warning:", printable.Linef(format, args...)) // there is nowhere left to report a failure
}

// printError labels each line, except indented ones, which continue the line before.
func printError(w io.Writer, err error) {
	for line := range strings.SplitSeq(printable.Message(err), "\n") {
		if line != "" && line[0] != ' ' {
			line = "error: " + line
		}
		_, _ = fmt.Fprintln(w, line) // there is nowhere left to report a failure
	}
}
