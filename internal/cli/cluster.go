package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/undercoat-dev/undercoat/internal/cli/live"
	"github.com/undercoat-dev/undercoat/templates"
)

// installFlags reads a Deployment's arguments as serve does. Nil gives serve's defaults.
func installFlags(deployment *appsv1.Deployment) (*pflag.FlagSet, error) {
	flags := newServeCommand().Flags()
	flags.ParseErrorsAllowlist.UnknownFlags = true // of a newer release
	flags.SetOutput(io.Discard)
	if deployment == nil {
		return flags, nil
	}
	if err := flags.Parse(live.Args(deployment)); err != nil {
		return nil, fmt.Errorf("the arguments of Deployment %s/%s: %w", deployment.Namespace, deployment.Name, err)
	}
	return flags, nil
}

// liveCatalog is the install's catalog, with the -t files in place of live templates of their names.
// Engine flags on the command line win over the install's. No namespaces means all.
func liveCatalog(cmd *cobra.Command, cluster *live.Cluster, engine *engineFlags, namespaces ...string) (*templates.Catalog, error) {
	query := live.Query{Namespaces: namespaces}
	var err error
	if query.Deployment, err = cluster.Deployment(cmd.Context()); err != nil {
		return nil, err
	}
	installed, err := installFlags(query.Deployment)
	if err != nil {
		return nil, err
	}
	if installed.Lookup("read-owners").Value.String() == "false" {
		cluster.Owners = nil
	}
	effective := *engine
	for name, values := range map[string]*[]string{
		"cluster-label": &effective.clusterLabels, "annotation": &effective.annotations,
		"sandbox-kind": &effective.sandboxKinds, "exclude-namespace": &effective.excluded,
	} {
		if !cmd.Flags().Changed(name) {
			*values = installed.Lookup(name).Value.(pflag.SliceValue).GetSlice()
		}
	}
	if !cmd.Flags().Changed("cluster-name") {
		effective.clusterName = installed.Lookup("cluster-name").Value.String()
	}
	if effective.tolerationSeconds, err = installed.GetInt("default-toleration-seconds"); err != nil {
		return nil, err
	}
	if query.Deployment != nil {
		effective.readConfigMaps = append([]string{}, installed.Lookup("read-configmap").Value.(pflag.SliceValue).GetSlice()...)
	}
	if query.Options, err = effective.options(); err != nil {
		return nil, err
	}
	query.Options.Namespace = installed.Lookup("namespace").Value.String()
	home := cluster.Namespace
	if cmd.Flags().Changed("namespace") {
		home = cmd.Flag("namespace").Value.String()
	}
	for _, path := range engine.paths {
		source, err := templates.Load(path)
		if err == nil {
			source, err = source.InNamespace(home)
		}
		if err != nil {
			return nil, err
		}
		query.Files = append(query.Files, source)
	}
	catalog, err := cluster.Catalog(cmd.Context(), query)
	for _, warning := range cluster.Warnings {
		warn(cmd, "%s", warning)
	}
	cluster.Warnings = nil
	return catalog, err
}
