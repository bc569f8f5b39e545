package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/templates"
)

// functionFlags are the flags of render that a ConfigMap, as the functionConfig, may set.
var functionFlags = []string{"templates", "use", "namespace", "user", "group", "strict", "cluster-name", "cluster-label", "cluster-version", "annotation", "sandbox-kind", "exclude-namespace"}

// stdinPatience bounds the wait on a pipe that a script left open. kustomize writes at once.
const stdinPatience = 3 * time.Second

// helpOrFunction is the program without arguments, which is how kustomize runs a KRM function.
func helpOrFunction(cmd *cobra.Command, _ []string) error {
	if file, ok := cmd.InOrStdin().(*os.File); ok {
		if info, err := file.Stat(); err != nil || info.Mode()&fs.ModeCharDevice != 0 {
			return cmd.Help()
		}
	}
	stdin := bufio.NewReader(cmd.InOrStdin())
	if !hasInput(stdin) {
		return cmd.Help()
	}
	documents, err := readDocuments([]string{stdinPath}, stdin)
	if err != nil {
		return err
	}
	if !isResourceList(documents) {
		return usageError(errors.New("standard input holds no ResourceList: to render objects, run undercoat render -"))
	}
	var flags previewFlags
	set := pflag.NewFlagSet("function", pflag.ContinueOnError)
	flags.register(set)
	return flags.runFunction(cmd, set, documents[0])
}

func hasInput(stdin *bufio.Reader) bool {
	peeked := make(chan error, 1)
	go func() {
		_, err := stdin.Peek(1)
		peeked <- err
	}()
	select {
	case err := <-peeked:
		return err == nil
	case <-time.After(stdinPatience):
		return false
	}
}

func isResourceList(documents []*manifest.Document) bool {
	if len(documents) != 1 {
		return false
	}
	kind := kube.KindOf(documents[0].Root)
	return kind.Group == "config.kubernetes.io" && kind.Kind == "ResourceList"
}

// runFunction answers a ResourceList with one. After a failure its items are unchanged.
func (f *previewFlags) runFunction(cmd *cobra.Command, set *pflag.FlagSet, list *manifest.Document) error {
	var warnings bytes.Buffer
	stderr := cmd.ErrOrStderr()
	cmd.SetErr(io.MultiWriter(stderr, &warnings))
	defer cmd.SetErr(stderr)

	answer := list.Root
	var outcomes []outcome
	sources, err := functionSources(set, list)
	if err == nil {
		outcomes, err = f.previewDocuments(cmd, []*manifest.Document{list}, nil, sources...)
	}
	results := slices.Concat(answer.Get("results").Items(), functionResults("warning", warnings.String()))
	if err != nil {
		results = append(results, functionResults("error", printable.Message(err))...)
	} else {
		answer = outcomes[0].object
	}
	if len(results) > 0 {
		answer = answer.With("results", jsontree.NewArray(results...))
	}
	_, unwritten := io.WriteString(cmd.OutOrStdout(), manifest.Printable(list.Rewrite(answer), answer))
	return errors.Join(err, unwritten)
}

func functionResults(severity, lines string) (results []*jsontree.Node) {
	for line := range strings.Lines(lines) {
		message := strings.TrimSpace(strings.TrimPrefix(line, severity+": "))
		results = append(results, jsontree.NewObject().With("message", jsontree.NewString(message)).With("severity", jsontree.NewString(severity)))
	}
	return results
}

// functionSources returns two layers: the items' templates, and above them the functionConfig's.
func functionSources(set *pflag.FlagSet, list *manifest.Document) ([]*templates.Source, error) {
	config := list.Root.Get("functionConfig")
	var fromItems []*jsontree.Node
	for _, item := range list.Items() {
		if belongsInCatalog(item.Root) && objectID(item.Root) != objectID(config) {
			fromItems = append(fromItems, item.Root)
		}
	}
	var sources []*templates.Source
	var errs []error
	add := func(name string, data []byte) {
		source, err := templates.Parse(name, data)
		sources, errs = append(sources, source), append(errs, err)
	}
	if len(fromItems) > 0 {
		add("items", manifest.ToYAML(jsontree.NewObject().With("kind", jsontree.NewString("List")).With("items", jsontree.NewArray(fromItems...))))
	}
	switch kind := kube.KindOf(config); {
	case config.Len() == 0:
	case kind.Group == v1alpha1.GroupVersion.Group:
		add("functionConfig", manifest.ToYAML(config))
	case kind.Kind == "ConfigMap":
		for _, entry := range config.Get("data").Members() {
			switch {
			case entry.Value.Kind() != jsontree.String:
				errs = append(errs, fmt.Errorf("functionConfig: data.%s is %s: quote it", entry.Key, entry.Value.Kind()))
			case manifest.HasExtension(entry.Key):
				add(entry.Key, []byte(entry.Value.Text()))
			default:
				errs = append(errs, setFunctionFlag(set, entry.Key, entry.Value.Text()))
			}
		}
	default:
		errs = append(errs, fmt.Errorf("functionConfig: the kind is %q: give a ConfigMap, a ClusterBaseTemplate or a BaseTemplate", kind.Kind))
	}
	if named := namedConfigMaps(list, sources); len(named) > 0 {
		add("configMaps", manifest.ToYAML(jsontree.NewObject().With("kind", jsontree.NewString("List")).With("items", jsontree.NewArray(named...))))
	}
	// Templates are read strictly, and these were read with the objects.
	if len(sources) > 0 {
		errs = append(errs, list.RepeatedKeys...)
	}
	return sources, errors.Join(errs...)
}

// setFunctionFlag gives a flag once for each line.
func setFunctionFlag(set *pflag.FlagSet, name, lines string) error {
	if !slices.Contains(functionFlags, name) {
		return fmt.Errorf("functionConfig: unknown key data.%s: use a template's file name, such as web.yaml, or one of %s", name, strings.Join(functionFlags, ", "))
	}
	for line := range strings.SplitSeq(strings.TrimSpace(lines), "\n") {
		if err := set.Set(name, strings.TrimSpace(line)); err != nil {
			return fmt.Errorf("functionConfig: data.%s: %w", name, err)
		}
	}
	return nil
}

// namedConfigMaps returns the items that a configMap generator in the sources names. They remain objects too.
func namedConfigMaps(list *manifest.Document, sources []*templates.Source) (named []*jsontree.Node) {
	compiler, _ := templates.NewCompiler(templates.Options{}) // The zero value is valid.
	missing := compiler.Compile(templates.Contents{Sources: sources}).MissingConfigMaps()
	for _, item := range list.Items() {
		metadata := item.Root.Get("metadata")
		key := types.NamespacedName{Namespace: metadata.TextOf("namespace"), Name: metadata.TextOf("name")}
		if kube.KindOf(item.Root).GroupKind().String() == "ConfigMap" && slices.Contains(missing, key) {
			named = append(named, item.Root)
		}
	}
	return named
}

// belongsInCatalog is false for a plain manifest, which among items is an object and no template.
func belongsInCatalog(item *jsontree.Node) bool {
	switch kind := kube.KindOf(item); kind.GroupKind().String() {
	case "Namespace", "CustomResourceDefinition.apiextensions.k8s.io":
		return true
	case "ConfigMap":
		return item.At("metadata", "labels", v1alpha1.ParamsLabel) != nil
	default:
		return kind.Group == v1alpha1.GroupVersion.Group
	}
}

// objectID names an object as kubectl diff does, as in apps.v1.Deployment.shop.web.
func objectID(object *jsontree.Node) string {
	kind, metadata := kube.KindOf(object), object.Get("metadata")
	parts := []string{kind.Group, kind.Version, kind.Kind, metadata.Get("namespace").Text(), cmp.Or(metadata.Get("name").Text(), metadata.Get("generateName").Text())}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ".")
}
