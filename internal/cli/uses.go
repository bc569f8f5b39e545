package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/undercoat-dev/undercoat/internal/cli/drift"
	"github.com/undercoat-dev/undercoat/internal/cli/uses"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

type usesFlags struct {
	survey surveyFlags
	engine engineFlags
}

func newUsesCommand() *cobra.Command {
	var f usesFlags
	cmd := &cobra.Command{
		Use:   "uses [NAMESPACE/]NAME",
		Short: "List the workloads, sandboxes and templates that depend on a template",
		Long: `List the workloads, sandboxes, other objects and templates that depend on a template, and say how:
they name it, its match selects them, they have it applied, or they reach it through extends or a layer.
Workloads that have no Pods count too, and the template may already be deleted.

NAME is the cluster's template, unless the namespace has a BaseTemplate of that name which is no layer
over it. NAMESPACE/NAME is always a BaseTemplate.

The exit status is 0 whether or not anything depends on the template. It is 1 if the list is
incomplete, or if no such template exists and nothing mentions it.`,
		Example: `  # What would break if this template were deleted?
  undercoat uses web -A

  # What depends on a tenant's own template?
  undercoat uses shop/web

  # List the owners
  undercoat uses web -A -o json | jq -r '.owner | "\(.kind) \(.namespace)/\(.name)"'`,
		Args: f.check,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, uses.ParseKey(args[0])) },
	}
	f.survey.register(cmd)
	f.engine.register(cmd.Flags())
	cmd.Flags().Lookup("templates").Usage = "a file or folder of templates, in place of the live ones of the same names; each `PATH` is a layer"
	return cmd
}

func (f *usesFlags) check(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one template, as NAME or NAMESPACE/NAME")
	}
	key := uses.ParseKey(args[0])
	isBadNamespace := strings.Contains(args[0], "/") && len(content.IsDNS1123Label(key.Namespace)) > 0
	if isBadNamespace || key.Name == "" || strings.ContainsAny(key.Name, "/@, ") {
		return fmt.Errorf("%q is not one template: write NAME or NAMESPACE/NAME, without a revision", args[0])
	}
	if key.Namespace != "" && f.survey.namespace != "" && key.Namespace != f.survey.namespace {
		return fmt.Errorf("only its own namespace can use the template %q: leave out -n", key)
	}
	return f.survey.check(cmd, nil)
}

func (f *usesFlags) run(cmd *cobra.Command, asked uses.Key) error {
	if _, err := f.engine.options(); err != nil {
		return err
	}
	cluster, current, err := f.survey.cluster.connect()
	if err != nil {
		return err
	}
	options := uses.Options{Namespace: cmp.Or(asked.Namespace, f.survey.scope(current)), LookUpNamespace: cluster.LookUpNamespace}
	if options.Namespace != "" {
		// A misspelt namespace would pass for one in which nothing uses the template.
		if found, err := cluster.LookUpNamespace(cmd.Context(), options.Namespace); err == nil && found == nil {
			return fmt.Errorf("namespace %q does not exist: check its spelling", options.Namespace)
		}
	}
	catalog, err := liveCatalog(cmd, cluster, &f.engine, options.Namespace)
	if err != nil {
		return err
	}
	graph := uses.NewGraph(catalog, asked, options.Namespace)
	if !graph.Exists() {
		if options.PastKinds, err = cluster.RegisteredKinds(cmd.Context()); err != nil {
			warn(cmd, "kinds that only deleted templates target are left out: %v", err)
		}
	}
	objects, err := drift.Connect(cluster.Config)
	if err != nil {
		return err
	}
	status := statusLine(cmd.ErrOrStderr())
	options.Progress = func(kind string, checked, found int) {
		status(fmt.Sprintf("%s: %d checked, %d found", kind, checked, found))
	}
	report, scanErr := uses.Scan(cmd.Context(), objects, graph, options)
	status("")
	if err := explainSubject(cmd, graph, report); err != nil {
		return errors.Join(scanErr, err)
	}
	return errors.Join(scanErr, f.print(cmd, graph.Subject, options.Namespace, report))
}

// explainSubject tells a user who may have meant another template. A name that nothing has is an error.
func explainSubject(cmd *cobra.Command, graph *uses.Graph, report *uses.Report) error {
	if !graph.Exists() {
		guess := ""
		if nearest := graph.Nearest(); len(nearest) > 0 {
			guess = ": did you mean " + strings.Join(nearest, " or ") + "?"
		}
		if len(report.Groups) == 0 {
			return fmt.Errorf("template %q does not exist, and nothing was found that depends on it%s", graph.Subject, guess)
		}
		warn(cmd, "template %q does not exist, so this is what still mentions it%s", graph.Subject, guess)
	}
	if graph.IsBroken() {
		warn(cmd, "template %q is not Ready, so objects that only a match of it would select are left out", graph.Subject)
	}
	if graph.HidesClusterTemplate() {
		warn(cmd, "left out: the cluster's template of the same name, as in: undercoat uses %s -A", printable.ShellWord(graph.Subject.Name))
	}
	if namesakes := graph.Namesakes(); len(namesakes) > 0 {
		warn(cmd, "left out: %s of the same name that tenants have made on their own, as in: undercoat uses %s",
			counted(len(namesakes), "BaseTemplate"), printable.ShellWord(namesakes[0]))
	}
	return nil
}

func (f *usesFlags) print(cmd *cobra.Command, subject uses.Key, namespace string, report *uses.Report) error {
	if f.survey.output == "json" {
		return report.WriteJSON(cmd.OutOrStdout())
	}
	if err := report.WriteText(cmd.OutOrStdout()); err != nil {
		return err
	}
	summary := fmt.Sprintf("%s is used by %s and %d of %s", subject, counted(report.Templates, "template"), report.Objects, counted(report.Checked, "object"))
	if namespace != "" && subject.Namespace == "" {
		summary += fmt.Sprintf(" in the namespace %s; -A looks in all", namespace)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), printable.Line(summary))
	return err
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
