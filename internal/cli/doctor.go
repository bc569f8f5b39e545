package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/undercoat-dev/undercoat/internal/apiserver"
	"github.com/undercoat-dev/undercoat/internal/cli/doctor"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/templates"
)

func newDoctorCommand() *cobra.Command {
	var f surveyFlags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that the install works",
		Long: `Check the CRDs, the off switch, the registration, the certificate, the replicas, the templates and
whether the API server keeps their fields, and send a dry-run Pod through the API server. Each finding
comes with its fix. Nothing is stored.

The Pod goes to the namespace of -n or of the context. BaseTemplates are checked in that namespace,
or with -A in all. The exit status is 1 if a check failed; a warning leaves it 0.`,
		Example: `  # Check the install, and the templates of every namespace
  undercoat doctor -A

  # Check another cluster, for a program to read
  undercoat doctor --context prod-eu -n shop -o json`,
		Args: f.check,
		RunE: func(cmd *cobra.Command, _ []string) error {
			install, err := findInstall(cmd, &f)
			if err != nil {
				return err
			}
			failures := 0
			for _, finding := range install.Examine(cmd.Context()) {
				if finding.Status == doctor.Failed {
					failures++
				}
				if err := printFinding(cmd.OutOrStdout(), finding, f.output); err != nil {
					return err
				}
			}
			if failures > 0 {
				return fmt.Errorf("faults found: %d", failures)
			}
			return nil
		},
	}
	f.register(cmd)
	return cmd
}

func findInstall(cmd *cobra.Command, f *surveyFlags) (*doctor.Install, error) {
	cluster, current, err := f.cluster.connect()
	if err != nil {
		return nil, err
	}
	deployment, err := cluster.Deployment(cmd.Context())
	if err != nil {
		return nil, err
	}
	installed, err := installFlags(deployment)
	if err != nil {
		return nil, err
	}
	reader, err := apiserver.NewReader(cluster.Config, cmp.Or(f.namespace, current))
	if err != nil {
		return nil, err
	}
	value := func(name string) string { return installed.Lookup(name).Value.String() }
	return &doctor.Install{
		Client: cluster.Client, Deployment: deployment, DeploymentForbidden: cluster.DeploymentForbidden,
		Namespace: value("namespace"), Service: value("service"), Configuration: value("webhook-configuration"),
		Secret: cmp.Or(value("cert-secret"), value("ca-secret")), ProvidedCertificate: value("cert-secret") != "",
		ProbeNamespace: cmp.Or(f.namespace, current), TemplateNamespace: f.scope(current),
		ChartTemplates: value("templates-configmap"), DryRun: reader.DryRun, LacksRightsFor: cluster.LacksRightsFor,
		Catalog: sync.OnceValues(func() (*templates.Catalog, error) {
			cluster.Warnings = nil // reading the catalog gives them again
			return liveCatalog(cmd, cluster, &engineFlags{}, f.scope(current))
		}),
	}, nil
}

func printFinding(w io.Writer, finding doctor.Finding, output string) error {
	if output == "json" {
		return json.NewEncoder(printable.JSON(w)).Encode(finding)
	}
	text := printable.Linef("%-8s %s: %s", finding.Status, finding.Check, strings.Join(strings.Fields(finding.Message), " ")) + "\n"
	if finding.Fix != "" {
		text += printable.Linef("%-8s cure: %s", "", finding.Fix) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}
