package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/templates"
)

// engineFlags are the flags of every command that runs the engine, so that all of them agree.
type engineFlags struct {
	paths          []string
	clusterName    string
	clusterLabels  []string
	clusterVersion string
	annotations    []string
	sandboxKinds   []string
	excluded       []string
	// tolerationSeconds has its flag only in serve, since no file has been through the plugins.
	tolerationSeconds int
	// readConfigMaps has its flag only in serve too. It is nil where any ConfigMap may be named.
	readConfigMaps []string
}

func (f *engineFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.paths, "templates", "t", nil, "a file or folder of templates; each `PATH` is a layer above the one before")
	flags.StringVar(&f.clusterName, "cluster-name", "", "the cluster's `NAME`, for overrides with a clusterName")
	flags.StringSliceVar(&f.clusterLabels, "cluster-label", nil, "a `KEY=VALUE` label of the cluster, for overrides with a clusterSelector (repeatable)")
	flags.StringVar(&f.clusterVersion, "cluster-version", "", "the cluster's Kubernetes `VERSION`, such as 1.35, for .cluster.version, its default feature gates and its rules for pod-level resources")
	flags.StringArrayVar(&f.annotations, "annotation", nil, "a further annotation that names templates, as `KEY[=GLOB]`; the glob limits the names (repeatable)")
	flags.StringArrayVar(&f.sandboxKinds, "sandbox-kind", nil, "a further kind that takes Pod templates, as `KIND.GROUP=PATH` to its pod template (repeatable)")
	flags.StringSliceVar(&f.excluded, "exclude-namespace", []string{"kube-system"}, "a namespace `NAME` where match never applies, in place of the default; empty for none (repeatable)")
}

// options returns the engine's options, or a usage error with everything that is wrong.
func (f *engineFlags) options() (templates.Options, error) {
	labels, err := parseClusterLabels(f.clusterLabels)
	options := templates.Options{ClusterName: f.clusterName, ClusterLabels: labels, ClusterVersion: f.clusterVersion}
	options.DefaultTolerationSeconds = f.tolerationSeconds
	errs := []error{err}
	if slices.Contains(f.paths, "") || slices.Contains(f.paths, stdinPath) {
		errs = append(errs, errors.New("-t needs the path of a file or folder"))
	}
	options.ExcludeNamespaces = []string{} // nil would mean the default
	for _, name := range f.excluded {
		if faults := content.IsDNS1123Label(name); len(faults) > 0 {
			errs = append(errs, fmt.Errorf("--exclude-namespace %q: %s", name, faults[0]))
		}
		options.ExcludeNamespaces = append(options.ExcludeNamespaces, name)
	}
	for _, text := range f.annotations {
		key, glob, limited := strings.Cut(text, "=")
		if limited && glob == "" {
			errs = append(errs, fmt.Errorf("--annotation %q: write a glob after the =, or leave the = out to allow any name", text))
		}
		options.Annotations = append(options.Annotations, templates.Annotation{Key: key, Glob: glob})
	}
	for _, text := range f.sandboxKinds {
		groupKind, path, _ := strings.Cut(text, "=")
		kind, group, _ := strings.Cut(groupKind, ".")
		if kind == "" || group == "" || path == "" {
			errs = append(errs, fmt.Errorf("--sandbox-kind %q: write KIND.GROUP=PATH, as in Workspace.example.com=spec.podTemplate", text))
			continue
		}
		options.Sandboxes = append(options.Sandboxes, templates.Sandbox{Group: group, Kind: kind, Path: path})
	}
	options.ReadConfigMaps, err = parseReadConfigMaps(f.readConfigMaps)
	errs = append(errs, err)
	_, err = templates.NewCompiler(options)
	return options, usageError(errors.Join(append(errs, err)...))
}

func parseClusterLabels(pairs []string) (map[string]string, error) {
	labels := map[string]string{}
	var errs []error
	for _, pair := range pairs {
		key, value, found := strings.Cut(strings.TrimSpace(pair), "=")
		faults := append(content.IsLabelKey(key), content.IsLabelValue(value)...)
		switch earlier, seen := labels[key]; {
		case !found:
			errs = append(errs, fmt.Errorf("--cluster-label %q: write KEY=VALUE, as in env=prod", pair))
		case len(faults) > 0:
			errs = append(errs, fmt.Errorf("--cluster-label %q: %s", pair, faults[0]))
		case seen && earlier != value:
			errs = append(errs, fmt.Errorf("--cluster-label %q: %s is already %q; give each key once", pair, key, earlier))
		default:
			labels[key] = value
		}
	}
	return labels, errors.Join(errs...)
}

// parseReadConfigMaps returns nil only for nil, since that allows any ConfigMap.
func parseReadConfigMaps(texts []string) ([]types.NamespacedName, error) {
	if texts == nil {
		return nil, nil
	}
	keys := []types.NamespacedName{}
	var errs []error
	for _, text := range texts {
		namespace, name, _ := strings.Cut(text, "/")
		if len(content.IsDNS1123Label(namespace))+len(content.IsDNS1123Subdomain(name)) > 0 {
			errs = append(errs, fmt.Errorf("--read-configmap %q: write NAMESPACE/NAME, as in platform/proxy", text))
		} else if key := (types.NamespacedName{Namespace: namespace, Name: name}); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, errors.Join(errs...)
}
