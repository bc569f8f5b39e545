package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// This file pairs the input with the stored objects of --old.

// objectKey is what stays the same in every version of an object.
type objectKey struct {
	kind            runtimeschema.GroupKind
	namespace, name string
}

func (p *previewer) keyOf(object *jsontree.Node) objectKey {
	metadata := object.Get("metadata")
	return objectKey{kube.KindOf(object).GroupKind(), cmp.Or(metadata.Get("namespace").Text(), p.namespace), metadata.Get("name").Text()}
}

// checkOld returns a usage error if --old cannot be read beside these arguments.
func (f *previewFlags) checkOld(args []string) error {
	if slices.Contains(f.old, "") {
		return usageError(errors.New("--old needs the path of a file or folder, or - for standard input"))
	}
	if at := slices.Index(f.old, stdinPath); at >= 0 && (slices.Contains(args, stdinPath) || slices.Contains(f.old[at+1:], stdinPath)) {
		return usageError(errors.New("standard input can be read only once: give either --old or the input as a file"))
	}
	return nil
}

// pairWithOld remembers the stored objects that the input updates, and warns of the others. If the
// input updates none of them, that is an error: a misspelt name would turn an update into a create.
func (p *previewer) pairWithOld(old, input []*manifest.Document) error {
	old, input = itemsOf(old), itemsOf(input)
	if len(old) == 0 {
		warn(p.cmd, "no objects found in --old, so every object is treated as new")
		return nil
	}
	if err := p.indexOld(old); err != nil {
		return err
	}
	updated := map[*manifest.Document]bool{}
	for _, document := range input {
		if stored := p.old[p.keyOf(document.Root)]; stored != nil {
			updated[stored] = true
		}
	}
	var errs []error
	for _, stored := range old {
		if updated[stored] {
			continue
		}
		if err := p.unpaired(stored, input); len(updated) == 0 {
			errs = append(errs, err)
		} else {
			warn(p.cmd, "%v", err)
		}
	}
	return errors.Join(errs...)
}

func (p *previewer) indexOld(old []*manifest.Document) error {
	p.old = map[objectKey]*manifest.Document{}
	var errs []error
	for _, stored := range old {
		key := p.keyOf(stored.Root)
		switch first := p.old[key]; {
		case stored.Root.Get("apiVersion").Text() == "" || key.kind.Kind == "":
			errs = append(errs, fmt.Errorf("%s: apiVersion or kind is missing: give --old the output of render, or of kubectl get -o yaml", describe(stored)))
		case first != nil:
			errs = append(errs, fmt.Errorf("%s: --old has this object at %s:%d too: keep one", describe(stored), first.File, first.Line))
		case key.name != "": // An object with only generateName is new each time that it is sent.
			p.old[key] = stored
		}
	}
	return errors.Join(errs...)
}

// unpaired says that nothing updates a stored object, and points out an input that only misses its namespace.
func (p *previewer) unpaired(stored *manifest.Document, input []*manifest.Document) error {
	key := p.keyOf(stored.Root)
	reason := "an update has the same group, kind, namespace and name"
	if key.name == "" {
		reason = "it has no metadata.name"
	}
	for _, document := range input {
		if other := p.keyOf(document.Root); other.kind == key.kind && other.name == key.name && other.namespace != key.namespace {
			reason = fmt.Sprintf("it is in the namespace %q, and %s:%d in %q: set metadata.namespace or -n", key.namespace, document.File, document.Line, other.namespace)
		}
	}
	return fmt.Errorf("%s: nothing in the input updates this object of --old: %s", describe(stored), reason)
}

// oldOf returns the JSON of the stored object that a document updates, or nil if the document is new.
func (p *previewer) oldOf(document *manifest.Document) ([]byte, error) {
	stored := p.old[p.keyOf(document.Root)]
	if stored == nil {
		return nil, nil
	}
	// The API server converts both to one version, and nothing here can.
	if have, want := stored.Root.Get("apiVersion").Text(), document.Root.Get("apiVersion").Text(); have != want {
		return nil, fmt.Errorf("the stored object at %s:%d is %s: give it to --old as %s", stored.File, stored.Line, have, want)
	}
	return stored.Root.Append(nil), nil
}

func itemsOf(documents []*manifest.Document) []*manifest.Document {
	var items []*manifest.Document
	for _, document := range documents {
		items = append(items, document.Items()...)
	}
	return items
}
