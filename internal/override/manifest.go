package override

import (
	"fmt"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/internal/merge"
)

// Manifest is an entry's template and templateText: the partial objects that it merges on top, in
// that order. It has been checked, and each of its values has the origin of an override.
type Manifest struct {
	// Root is template, or nil. Computed is nil unless Root holds an expression.
	Root     *jsontree.Node
	Computed *compute.Partial
	// Text is templateText, or nil.
	Text *compute.Text
	// ReplaceLists makes each of its lists take the place of the object's, instead of joining it.
	ReplaceLists bool
}

// Manifest returns what the entry merges on top, or nil.
func (e Entry) Manifest() *Manifest { return e.manifest }

// Request is what a manifest needs to know of the request in which it is merged.
type Request interface {
	// Evaluation starts computing values for the object so far.
	Evaluation(object *jsontree.Node) *compute.Evaluation
	// Fail is told of a value that could not be computed.
	Fail(err error)
	// Author may return nil if no admission plugin has seen the object.
	Author() *authorship.Author
}

// applyWithManifest merges the entry's manifest, and runs its operations on the result.
func (e Entry) applyWithManifest(object *jsontree.Node, shape kube.Shape, computeValue Compute, session *Session) (*jsontree.Node, error) {
	merged, fault, err := e.mergeManifest(object, shape, session)
	if err != nil {
		return nil, err
	}
	result, passed, err := e.patch(merged, shape, computeValue, session)
	// A test may be there to keep the manifest off the objects for which it cannot be computed.
	if fault != nil && (passed || compute.IsFinal(fault)) {
		session.Request.Fail(fault)
	}
	if err == nil && !passed {
		return object, nil
	}
	return result, err
}

// mergeManifest returns the object with the manifest on top. A value that could not be computed is
// left out, and is returned as the fault.
func (e Entry) mergeManifest(object *jsontree.Node, shape kube.Shape, session *Session) (merged *jsontree.Node, fault, err error) {
	m := e.manifest
	partial := merge.Partial{Root: m.Root, ReplaceLists: m.ReplaceLists, SkipContainers: e.skipContainers}
	var document *jsontree.Node
	if m.Computed != nil || m.Text != nil {
		evaluation := session.Request.Evaluation(object)
		if m.Computed != nil {
			partial.Root = evaluation.FillOnTop(m.Computed)
			partial.Variants = evaluation.Variants
		}
		if m.Text != nil {
			document = evaluation.RenderOnTop(m.Text)
		}
		fault = evaluation.Err
	}
	var author *authorship.Author
	if m.ReplaceLists {
		author = session.Request.Author()
	}

	merged = object
	for _, root := range []*jsontree.Node{partial.Root, document} {
		partial.Root = root
		if merged, err = merge.Over(merged, shape, partial, author, manifestWriter{session}); err != nil {
			return nil, nil, fmt.Errorf("override by a manifest: %w", err)
		}
	}
	return merged, fault, nil
}

// manifestWriter is a merge.Writer that writes as the operations of a patch do.
type manifestWriter struct{ session *Session }

func (w manifestWriter) Get(node *jsontree.Node, key string) *jsontree.Node {
	return w.session.get(node, key)
}

func (w manifestWriter) With(node *jsontree.Node, key string, value *jsontree.Node) *jsontree.Node {
	// A new key in a map that has an index copies nothing, and any other edit copies the map.
	if index := w.session.maps[node]; index == nil || w.session.get(node, key) != nil {
		w.session.Room -= node.Len()
	}
	w.session.Room -= len(key)
	return w.session.with(node, key, value)
}

func (w manifestWriter) Insert(list *jsontree.Node, shape kube.Shape, item *jsontree.Node, at int) (*jsontree.Node, error) {
	if err := w.Spend(list.Len()); err != nil {
		return nil, err
	}
	// An operation knows its own item by the origin's address, which the items of a manifest may share.
	origin := *item.Origin()
	r := run{op: &operation{verb: add, value: item, origin: &origin}, session: w.session}
	result, err := r.insert(list, shape, at)
	if w.session.Room < 0 {
		return nil, jsontree.ErrTooLarge
	}
	return result, err
}

func (manifestWriter) IsComplete(item *jsontree.Node, list kube.Shape) bool {
	return conflict.IsCompleteItem(item, list)
}

func (w manifestWriter) Spend(bytes int) error {
	if w.session.Room -= bytes; w.session.Room < 0 {
		return jsontree.ErrTooLarge
	}
	return nil
}
