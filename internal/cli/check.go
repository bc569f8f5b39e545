package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/internal/importer"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/templates"
)

func newCheckCommand() *cobra.Command {
	var engine engineFlags
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Validate templates",
		Long: `Check validates templates as the webhook does when they are saved, and reports
every problem with its file, line and field. It contacts no cluster.

Each PATH is a file, a folder or - for standard input, and is a layer above the
one before. What a cluster would wait for, such as a missing CRD, is an error
here: put it in one of the paths. A part that cannot do what it seems to, such
as a misspelt field in a condition, gets a warning and leaves the exit status 0.`,
		Example: `  # Validate a folder
  undercoat check templates/

  # Validate a template for a custom resource against its CRD
  undercoat check crds/ray.yaml templates/ray-defaults.yaml`,
		Args: needsPaths("templates"),
		RunE: func(cmd *cobra.Command, paths []string) error { return check(cmd, &engine, paths) },
	}
	engine.register(command.Flags())
	return command
}

func check(cmd *cobra.Command, engine *engineFlags, paths []string) error {
	options, err := engine.options()
	if err != nil {
		return err
	}
	catalog, unread := loadCatalog(options, slices.Concat(engine.paths, paths), cmd.InOrStdin())
	if catalog == nil {
		return unread
	}
	var errs []error
	count, policyFiles := 0, sets.New[string]()
	for _, template := range catalog.Templates() {
		if template.Builtin {
			continue
		}
		if isOtherToolsPolicy(template) {
			errs = append(errs, suggestImport(template))
			policyFiles.Insert(template.File)
			continue
		}
		count++
		for _, warning := range slices.Concat(template.Warnings, catalog.Try(cmd.Context(), template.Namespace, template.Name)) {
			if warning.Reason != templates.MissingTarget {
				warn(cmd, "%v", warning)
			}
		}
		for _, problem := range offlineProblems(template) {
			// What seems to be missing may be in a path that could not be read.
			if unread == nil || !problem.Pending {
				errs = append(errs, problem)
			}
		}
	}
	// Advice on how to make such a file's other documents into templates would only mislead.
	if err := errors.Join(append([]error{outsideFiles(unread, policyFiles)}, errs...)...); err != nil {
		return err
	}
	switch count {
	case 0:
		warn(cmd, "no templates found: in a folder, only .yaml, .yml and .json files are read")
	case 1:
		_, err = fmt.Fprintln(cmd.OutOrStdout(), "1 template is valid")
	default:
		_, err = fmt.Fprintln(cmd.OutOrStdout(), count, "templates are valid")
	}
	return err
}

// offlineProblems adds to a template's problems each of its kinds whose CRD is missing. A cluster does
// without such a kind, but here it means that the template cannot be tried on it.
func offlineProblems(template templates.Info) []templates.Problem {
	problems := slices.Clone(template.Problems)
	for _, warning := range template.Warnings {
		if warning.Reason == templates.MissingTarget {
			problems = append(problems, warning)
		}
	}
	return problems
}

// isOtherToolsPolicy reports whether the template is a policy that was read as a plain manifest of a kind
// that no CRD defines.
func isOtherToolsPolicy(template templates.Info) bool {
	isUnknownKind := func(problem templates.Problem) bool { return problem.Pending && problem.Field == "kind" }
	return importer.Reads(template.Target) && slices.ContainsFunc(template.Problems, isUnknownKind)
}

func suggestImport(template templates.Info) error {
	path := template.File
	if path == stdinName {
		path = stdinPath
	}
	return fmt.Errorf("%s holds another tool's policy, of the kind %s: convert it with undercoat import %s",
		template.File, template.Target.Kind, printable.ShellWord(path))
}

// outsideFiles returns joined errors without those at a line of one of the files.
func outsideFiles(err error, files sets.Set[string]) error {
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		var kept []error
		for _, each := range joined.Unwrap() {
			kept = append(kept, outsideFiles(each, files))
		}
		return errors.Join(kept...)
	}
	var located *manifest.Error
	if errors.As(err, &located) && files.Has(located.File) {
		return nil
	}
	return err
}
