package live

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/chartconfig"
	"github.com/undercoat-dev/undercoat/templates"
)

// Query says what a catalog is to be made of.
type Query struct {
	Options templates.Options
	// Deployment, if not nil, brings the chart's templates.
	Deployment *appsv1.Deployment
	// Files take the place of the live templates of the same names.
	Files []*templates.Source
	// Namespaces are those whose BaseTemplates are needed. None means all.
	Namespaces []string
}

// Catalog compiles what the webhook has, or would have with the files.
func (c *Cluster) Catalog(ctx context.Context, query Query) (*templates.Catalog, error) {
	compiler, err := templates.NewCompiler(query.Options)
	if err != nil {
		return nil, err
	}
	// A file of a ConfigMap replaces no template if a generator names it, which only the live ones can tell.
	inFiles := slices.DeleteFunc(compiler.Compile(templates.Contents{Sources: query.Files}).Templates(), func(info templates.Info) bool { return info.Builtin })
	if slices.ContainsFunc(inFiles, targetsConfigMaps) {
		if inFiles, err = c.withoutNamedConfigMaps(ctx, compiler, query, inFiles); err != nil {
			return nil, err
		}
	}
	contents, err := c.contentsWithFiles(ctx, query, inFiles)
	if err != nil {
		return nil, err
	}
	catalog := compiler.Compile(contents)
	if err := c.addCRDs(ctx, &contents, catalog); err != nil {
		return nil, err
	}
	if err := c.addConfigMaps(ctx, &contents, catalog, query.Options.ReadConfigMaps); err != nil {
		return nil, err
	}
	return c.compileForAPIServer(ctx, compiler, contents, catalog)
}

// contentsWithFiles returns the live templates and the files, less the live ones that have a name of inFiles.
func (c *Cluster) contentsWithFiles(ctx context.Context, query Query, inFiles []templates.Info) (contents templates.Contents, err error) {
	replaced := map[client.ObjectKey]bool{}
	for _, info := range inFiles {
		replaced[client.ObjectKey{Namespace: info.Namespace, Name: info.Name}] = true
	}
	stored, err := c.addStored(ctx, &contents, query.Namespaces, replaced)
	if err != nil {
		return contents, err
	}
	if query.Deployment != nil {
		// Where a name is in both layers, the file stands for the upper one.
		maps.DeleteFunc(replaced, func(key client.ObjectKey, _ bool) bool { return stored[key] })
		if err := c.addChartFiles(ctx, &contents, query.Deployment, replaced); err != nil {
			return contents, err
		}
	}
	contents.Sources = append(contents.Sources, query.Files...)
	return contents, nil
}

// addStored also returns which of the replaced names the cluster has.
func (c *Cluster) addStored(ctx context.Context, contents *templates.Contents, namespaces []string, replaced map[client.ObjectKey]bool) (map[client.ObjectKey]bool, error) {
	stored := map[client.ObjectKey]bool{}
	stays := func(template client.Object) bool {
		key := client.ObjectKeyFromObject(template)
		stored[key] = replaced[key]
		return !replaced[key]
	}
	var clusterWide v1alpha1.ClusterBaseTemplateList
	if err := c.Client.List(ctx, &clusterWide); meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("the cluster has no ClusterBaseTemplates: install Undercoat's chart, or check the context (%w)", err)
	} else if err != nil {
		return nil, fmt.Errorf("reading the ClusterBaseTemplates: %w", err)
	}
	for i := range clusterWide.Items {
		if stays(&clusterWide.Items[i]) {
			contents.ClusterTemplates = append(contents.ClusterTemplates, &clusterWide.Items[i])
		}
	}
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		var list v1alpha1.BaseTemplateList
		if err := c.Client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return nil, fmt.Errorf("reading the BaseTemplates: %w", err)
		}
		for i := range list.Items {
			if stays(&list.Items[i]) {
				contents.Templates = append(contents.Templates, &list.Items[i])
			}
		}
	}
	return stored, nil
}

// addChartFiles adds the chart's templates, one file each, and the parameter ConfigMaps.
func (c *Cluster) addChartFiles(ctx context.Context, contents *templates.Contents, deployment *appsv1.Deployment, replaced map[client.ObjectKey]bool) error {
	var configMaps corev1.ConfigMapList
	if err := c.Client.List(ctx, &configMaps, client.InNamespace(deployment.Namespace)); apierrors.IsForbidden(err) {
		c.warn("you may not read the ConfigMaps in %s, so the chart's templates and parameter sets are not known: give them with -t", deployment.Namespace)
	} else if err != nil {
		return fmt.Errorf("reading the chart's templates: %w", err)
	}
	byName := map[string]corev1.ConfigMap{}
	for i, configMap := range configMaps.Items {
		contents.ConfigMaps = append(contents.ConfigMaps, &configMaps.Items[i])
		byName[configMap.Name] = configMap
	}
	name := deployment.Name + "-templates"
	value, lastGood := chartconfig.Value(byName[name].Data), chartconfig.LastGood{ConfigMap: new(byName[chartconfig.LastGoodName(name)])}
	_, exists := byName[name]
	_, isRejected := lastGood.Rejection(value)
	if saved, isSaved := lastGood.Saved(); isSaved && (isRejected || !exists) {
		c.warn("the chart's newest templates are not in force, so the last good ones are used: undercoat doctor says why")
		value = saved
	}
	for _, file := range value.Files() {
		if replaced[client.ObjectKey{Name: strings.TrimSuffix(file, path.Ext(file))}] {
			continue
		}
		source, err := templates.Parse(chartconfig.Path(file), []byte(value[file]))
		if err != nil {
			return err
		}
		contents.Sources = append(contents.Sources, source)
	}
	return nil
}

// addCRDs reads the schemas of the sandbox kinds, and of the targets that the files did not define.
func (c *Cluster) addCRDs(ctx context.Context, contents *templates.Contents, catalog *templates.Catalog) error {
	kinds := catalog.SandboxKinds()
	for _, info := range catalog.Templates() {
		for _, target := range info.Targets {
			if target.Resource == "" && !slices.Contains(kinds, target.Kind) {
				kinds = append(kinds, target.Kind)
			}
		}
	}
	for _, kind := range kinds {
		crd, err := c.readCRD(ctx, kind)
		switch {
		case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err):
			c.warn("you may not read the CRD of %s: give it with -t", kind)
		case err != nil:
			return fmt.Errorf("reading the CRD of %s: %w", kind, err)
		default:
			contents.CRDs = append(contents.CRDs, crd)
		}
	}
	return nil
}

func (c *Cluster) readCRD(ctx context.Context, kind schema.GroupKind) (*templates.CRD, error) {
	mapping, err := c.Client.RESTMapper().RESTMapping(kind)
	if err != nil {
		return nil, err
	}
	var definition apiextensionsv1.CustomResourceDefinition
	if err := c.Client.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, &definition); err != nil {
		return nil, err
	}
	definition.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	data, err := json.Marshal(definition)
	if err != nil {
		return nil, err
	}
	return templates.ParseCRD(data)
}
