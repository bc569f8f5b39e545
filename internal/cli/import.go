package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/undercoat-dev/undercoat/internal/importer"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno"
)

func newImportCommand() *cobra.Command {
	var withTests bool
	command := &cobra.Command{
		Use:   "import PATH...",
		Short: "Convert Kyverno, Gatekeeper and PodDefault mutations into templates",
		Long: `Import converts the mutate rules of Kyverno's ClusterPolicy and Policy, Gatekeeper's
Assign, AssignMetadata, AssignImage and ModifySet, and Kubeflow's PodDefault. It
contacts no cluster.

Each PATH is a file, a folder or - for standard input. Templates go to standard
output, with their known differences as comments. A verdict for each rule goes to
standard error. A rule that cannot be converted faithfully is declined with the
reason, and one that does not mutate is listed as left behind.

The exit status is 0 only when every mutating rule was converted.`,
		Example: `  # Convert a folder of policies
  undercoat import policies/ > templates.yaml

  # Bring a Kyverno policy's tests along, and run them
  undercoat import --tests add-labels.yaml > imported/add-labels.yaml
  undercoat test imported/

  # Convert what is installed in a cluster
  kubectl get clusterpolicies,policies -A -o yaml | undercoat import -`,
		Args: needsPaths("policies"),
		RunE: func(cmd *cobra.Command, paths []string) error { return importPolicies(cmd, paths, withTests) },
	}
	command.Flags().BoolVar(&withTests, "tests", false, "also convert each Kyverno policy's kyverno-test.yaml into cases for undercoat test")
	return command
}

func importPolicies(cmd *cobra.Command, paths []string, withTests bool) error {
	documents, unread := readDocuments(paths, cmd.InOrStdin())
	var tests []*kyverno.Test
	if withTests {
		var err error
		tests, documents, err = kyverno.FindTests(documents)
		unread = errors.Join(unread, err)
	}
	conversions, malformed := importer.Convert(cmd.Context(), documents)
	errs := []error{unread, malformed}
	if len(conversions) == 0 {
		if err := errors.Join(errs...); err != nil {
			return err
		}
		return errors.New("no policies found: give Kyverno policies, Gatekeeper mutators or PodDefaults")
	}
	errs = append(errs, importer.WriteTemplates(cmd.OutOrStdout(), conversions), importer.WriteVerdicts(cmd.ErrOrStderr(), conversions))
	if withTests {
		errs = append(errs, importer.WriteCases(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr(), tests, conversions, documents))
	}
	if declined := importer.Count(conversions, draft.Declined); declined > 0 {
		errs = append(errs, fmt.Errorf("%s could not be converted: keep the old tool for that, or write the template by hand", counted(declined, "rule")))
	}
	return errors.Join(errs...)
}
