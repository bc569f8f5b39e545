package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/cli/explain"
	"github.com/undercoat-dev/undercoat/internal/cli/live"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// namesStoredObject reports whether an argument reads as KIND/NAME. A file of that name wins.
func namesStoredObject(arg string) bool {
	kind, name, _ := strings.Cut(arg, "/")
	if kind == "" || name == "" || strings.ContainsAny(kind[:1], ".~") || strings.Contains(name, "/") ||
		slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
		return false
	}
	_, err := os.Lstat(arg)
	return err != nil
}

func explainStored(cmd *cobra.Command, flags *previewFlags, names []string) ([]*explain.Report, error) {
	cluster, namespace, err := flags.cluster.connect()
	if err != nil {
		return nil, err
	}
	if cmd.Flags().Changed("namespace") {
		namespace = flags.namespace
	}
	catalog, err := liveCatalog(cmd, cluster, &flags.engine, namespace)
	if err != nil {
		return nil, err
	}
	served, err := discovery.NewDiscoveryClientForConfig(cluster.Config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(served)
	kinds := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)

	var reports []*explain.Report
	var errs []error
	for _, name := range names {
		object, err := getStored(cmd.Context(), cluster, kinds, namespace, name)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
			continue
		}
		request := templates.Request{Parsed: object, LookUpNamespace: cluster.LookUpNamespace, LookUpOwner: cluster.LookUpOwner}
		reports = append(reports, explain.Stored(cmd.Context(), catalog, request))
	}
	return reports, errors.Join(errs...)
}

// getStored takes kinds as kubectl does: pod, pods, po, sandboxes.agents.x-k8s.io.
func getStored(ctx context.Context, cluster *live.Cluster, kinds meta.RESTMapper, namespace, arg string) (*jsontree.Node, error) {
	resource, name, _ := strings.Cut(arg, "/")
	kind, err := kinds.KindFor(schema.ParseGroupResource(strings.ToLower(resource)).WithVersion(""))
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("there is no such file, and the cluster has no kind %q: see kubectl api-resources", resource)
	} else if err != nil {
		return nil, err
	}
	var object unstructured.Unstructured
	object.SetGroupVersionKind(kind)
	if err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &object); err != nil {
		return nil, fmt.Errorf("in the namespace %s: %w", namespace, err)
	}
	data, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return jsontree.Parse(data)
}
