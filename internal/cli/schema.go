package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/undercoat-dev/undercoat/internal/cli/editor"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema [PATH]...",
		Short: "Print a JSON Schema for editors",
		Long: `Schema prints a JSON Schema of templates and test cases. Inside template it
follows the target: any built-in kind, and the kinds of the CRDs in each PATH.`,
		Example: `  # Then start a file with: # yaml-language-server: $schema=.undercoat.schema.json
  undercoat schema > .undercoat.schema.json

  # With completion for custom resources too
  undercoat schema crds/ > .undercoat.schema.json`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			kinds, err := customKindsIn(cmd, paths)
			if err != nil {
				return err
			}
			data, err := editor.Schema(kinds)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(append(data, '\n'))
			}
			return err
		},
	}
}

func customKindsIn(cmd *cobra.Command, paths []string) ([]*schema.Kind, error) {
	documents, err := readDocuments(paths, cmd.InOrStdin())
	errs := []error{err}
	var kinds []*schema.Kind
	for _, document := range documents {
		for _, item := range document.Items() {
			if item.Root.Get("kind").Text() != "CustomResourceDefinition" {
				continue
			}
			kind, err := schema.FromCRD(item.Root.Append(nil))
			if err != nil {
				errs = append(errs, fmt.Errorf("%s:%d: %w", item.File, item.Line, err))
				continue
			}
			kinds = append(kinds, kind)
		}
	}
	if len(paths) > 0 && len(kinds) == 0 {
		warn(cmd, "no CustomResourceDefinition found in the input")
	}
	return kinds, errors.Join(errs...)
}
