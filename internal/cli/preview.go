package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/cli/lint"
	"github.com/undercoat-dev/undercoat/internal/cli/patchcheck"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

// previewFlags are the flags of a command that runs objects from files through the engine.
type previewFlags struct {
	engine    engineFlags
	cluster   clusterFlags
	live      bool
	use       []string
	old       []string
	namespace string
	user      string
	groups    []string
	strict    bool
}

func (f *previewFlags) register(flags *pflag.FlagSet) {
	f.engine.register(flags)
	f.cluster.register(flags)
	flags.BoolVar(&f.live, "live", false, "take templates, namespaces and schemas from the cluster, with -t files in place of those of the same name")
	flags.StringSliceVar(&f.use, "use", nil, "template `NAMES` to apply to everything that is or holds a Pod, as if its annotation ended with them")
	flags.StringArrayVar(&f.old, "old", nil, "a `FILE` or folder of stored objects, which the input updates (repeatable)")
	flags.StringVarP(&f.namespace, "namespace", "n", "default", "the `NAMESPACE` of objects and BaseTemplates that name none")
	flags.StringVar(&f.user, "user", "", "the `NAME` of whoever sends the objects, for conditions and computed values")
	flags.StringArrayVar(&f.groups, "group", nil, "the `NAME` of a group of that user (repeatable)")
	flags.BoolVar(&f.strict, "strict", false, "print nothing and fail if any template is broken or waits for a CRD")
}

// outcome is what admission makes of one document.
type outcome struct {
	document *manifest.Document
	object   *jsontree.Node
	patch    []byte // nil when nothing changes
}

// previewer admits documents. It gathers refusals, so that one does not hide the next.
type previewer struct {
	cmd       *cobra.Command
	catalog   *templates.Catalog
	use       []string
	namespace string
	old       map[objectKey]*manifest.Document // the stored objects
	refusals  []error
	user      string
	groups    []string
	kinds     lint.Kinds

	lookUpNamespace   func(context.Context, string) (*metav1.ObjectMeta, error) // nil offline
	namespaces        map[string]*jsontree.Node                                 // the Namespaces of the input and of --old
	unknownNamespaces map[string]bool                                           // those that have had their warning

	// preview is previewAndWarn, except in the test that needs an engine whose patch is wrong.
	preview func(context.Context, templates.Request) (*templates.Result, error)
}

// newPreviewer reports what could not be read together with the faults of the templates.
// Offline, the sources are layers above those of -t.
func (f *previewFlags) newPreviewer(cmd *cobra.Command, documents []*manifest.Document, unread error, sources ...*templates.Source) (*previewer, error) {
	options, err := f.engine.options()
	if err != nil {
		return nil, err
	}
	if faults := content.IsDNS1123Label(f.namespace); len(faults) > 0 {
		return nil, usageError(fmt.Errorf("--namespace %q: %s", f.namespace, faults[0]))
	}
	if _, given := f.cluster.impersonation(); given && !f.live {
		return nil, usageError(errors.New("--as, --as-uid and --as-group say whose rights read the cluster: add --live"))
	}
	p := &previewer{cmd: cmd, namespace: f.namespace, user: f.user, groups: f.groups, unknownNamespaces: map[string]bool{}}
	var unloaded error
	if f.live {
		unloaded = f.goLive(p, documents)
	} else {
		p.catalog, unloaded = loadCatalogIn(f.namespace, options, f.engine.paths, cmd.InOrStdin(), sources...)
	}
	old, unreadOld := readDocuments(f.old, cmd.InOrStdin())
	if err := errors.Join(unloaded, unreadOld, unread); err != nil {
		return nil, err
	}
	if err := problemsOf(p.catalog); err != nil && f.strict {
		return nil, err
	}
	for _, document := range slices.Concat(old, documents) {
		for _, repeated := range document.RepeatedKeys {
			warn(cmd, "%v", repeated)
		}
	}
	if len(f.old) > 0 {
		if err := p.pairWithOld(old, documents); err != nil {
			return nil, err
		}
	}
	p.preview, p.kinds = p.previewAndWarn, lint.KindsOf(p.catalog)
	if len(documents) == 0 {
		warn(cmd, "no objects found in the input")
	}
	for _, name := range f.use {
		if name = strings.TrimSpace(name); name != "" {
			p.use = append(p.use, name)
		}
	}
	p.learnNamespaces(old, documents)
	return p, nil
}

// problemsOf joins the problems of every template that is not Ready, or that lacks a CRD.
func problemsOf(catalog *templates.Catalog) error {
	var errs []error
	for _, template := range catalog.Templates() {
		for _, problem := range offlineProblems(template) {
			errs = append(errs, problem)
		}
	}
	return errors.Join(errs...)
}

// previewDocuments returns the outcome of each document that is not refused, and the refusals.
func (f *previewFlags) previewDocuments(cmd *cobra.Command, documents []*manifest.Document, unread error, sources ...*templates.Source) ([]outcome, error) {
	p, err := f.newPreviewer(cmd, documents, unread, sources...)
	if err != nil {
		return nil, err
	}
	var outcomes []outcome
	for _, document := range documents {
		if admitted, ok := p.admit(cmd.Context(), document); ok {
			outcomes = append(outcomes, admitted)
		}
	}
	p.warnOfBrokenTemplates()
	return outcomes, errors.Join(p.refusals...)
}

// goLive gives the previewer the cluster's catalog, with the BaseTemplates of the documents' namespaces.
func (f *previewFlags) goLive(p *previewer, documents []*manifest.Document) error {
	cluster, current, err := f.cluster.connect()
	if err != nil {
		return err
	}
	if !p.cmd.Flags().Changed("namespace") {
		p.namespace = current
	}
	var namespaces []string
	for _, document := range documents {
		for _, item := range document.Items() {
			namespaces = append(namespaces, cmp.Or(item.Root.At("metadata", "namespace").Text(), p.namespace))
		}
	}
	if len(namespaces) == 0 {
		namespaces = []string{p.namespace}
	}
	p.lookUpNamespace = cluster.LookUpNamespace
	p.catalog, err = liveCatalog(p.cmd, cluster, &f.engine, namespaces...)
	return err
}

func (p *previewer) admit(ctx context.Context, document *manifest.Document) (outcome, bool) {
	if document.IsList() {
		return p.admitList(ctx, document)
	}
	admitted, err := p.admitObject(ctx, document)
	if err != nil {
		p.refusals = append(p.refusals, fmt.Errorf("%s: %w", describe(document), err))
	}
	return admitted, err == nil
}

// requestFor returns the request that would create the document's object, or update the stored one.
func (p *previewer) requestFor(document *manifest.Document) (templates.Request, error) {
	if document.Root.Get("apiVersion").Text() == "" || document.Root.Get("kind").Text() == "" {
		return templates.Request{}, errors.New("apiVersion or kind is missing: add both, or if this is a template, give it with -t")
	}
	if warning := p.kinds.Check(document.Root); warning != "" {
		warn(p.cmd, "%s:%d: %s", document.File, document.LineOf("kind"), warning)
	}
	old, err := p.oldOf(document)
	if err != nil {
		return templates.Request{}, err
	}
	return templates.Request{
		Object:          document.Root.Append(nil),
		OldObject:       old,
		Namespace:       cmp.Or(document.Root.At("metadata", "namespace").Text(), p.namespace),
		Use:             p.use,
		LookUpNamespace: p.findNamespace,
		User:            p.user,
		Groups:          p.groups,
	}, nil
}

func (p *previewer) admitObject(ctx context.Context, document *manifest.Document) (outcome, error) {
	unchanged := outcome{document: document, object: document.Root}
	request, err := p.requestFor(document)
	if err != nil {
		return unchanged, err
	}
	warnOfQuoting(p.cmd, document)
	result, err := p.preview(ctx, request)
	if err != nil {
		return unchanged, err
	}
	for _, warning := range result.Warnings {
		warn(p.cmd, "%s: %s", describe(document), warning)
	}
	if err := patchcheck.Verify(request.Object, result.Patch, result.Object()); err != nil {
		return unchanged, err
	}
	if result.Patch == nil {
		return unchanged, nil
	}
	object, err := jsontree.Parse(result.Object())
	return outcome{document: document, object: object, patch: result.Patch}, err
}

// admitList keeps a list a list. One refused item refuses it whole.
func (p *previewer) admitList(ctx context.Context, list *manifest.Document) (outcome, bool) {
	children, refusals := list.Children(), len(p.refusals)
	items := list.Root.Get("items").MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if admitted, ok := p.admit(ctx, children[i]); ok && admitted.patch != nil {
			return admitted.object
		}
		return item
	})
	admitted := outcome{document: list, object: list.Root.With("items", items)}
	admitted.patch = jsontree.Patch(list.Root, admitted.object)
	if err := patchcheck.Verify(list.Root.Append(nil), admitted.patch, admitted.object.Append(nil)); err != nil {
		p.refusals = append(p.refusals, fmt.Errorf("%s: %w", describe(list), err))
	}
	return admitted, len(p.refusals) == refusals
}

// problemsInRefusal is how many of its problems a [templates.NotReadyError] spells out.
const problemsInRefusal = 3

// warnOfBrokenTemplates warns of the templates' problems that no refusal has already shown.
func (p *previewer) warnOfBrokenTemplates() {
	shown := map[templates.Problem]bool{}
	for _, refusal := range p.refusals {
		var notReady *templates.NotReadyError
		if !errors.As(refusal, &notReady) {
			continue
		}
		for _, problem := range notReady.Problems[:min(problemsInRefusal, len(notReady.Problems))] {
			shown[problem] = true
		}
	}
	for _, template := range p.catalog.Templates() {
		for _, problem := range offlineProblems(template) {
			if !shown[problem] {
				warn(p.cmd, "%v", problem)
			}
		}
	}
}

// describe names an object in a message, as in: pod.yaml:1: Pod "shop".
func describe(document *manifest.Document) string {
	text := fmt.Sprintf("%s:%d: %s", document.File, document.Line, cmp.Or(document.Root.Get("kind").Text(), "object"))
	metadata := document.Root.Get("metadata")
	if name := cmp.Or(metadata.Get("name").Text(), metadata.Get("generateName").Text()); name != "" {
		text += fmt.Sprintf(" %q", name)
	}
	return text
}
