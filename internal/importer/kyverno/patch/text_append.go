package patch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// rewritesList reports whether an edit appends, for each element of a loop, to a list that a manifest
// replaces whole, such as the tls of an Ingress. A templateText then writes the list's own items first.
func (e edit) rewritesList() bool {
	if e.verb != put || len(e.ranges) == 0 || e.path.shape().List().Join != kube.Whole {
		return false
	}
	// In a command line, a word that is already there may have to be repeated.
	name := strings.ToLower(e.path.last().key)
	isCommandLine := strings.HasSuffix(name, "args") || strings.HasSuffix(name, "command")
	return !isCommandLine && mergesAlong(e) && isStoredAsWritten(e.value, e.target().shape())
}

// isStoredAsWritten reports whether a second pass is sure to recognize a value: it holds only text, and
// the API server adds nothing to it.
func isStoredAsWritten(v *value, at kube.Shape) bool {
	if at.Schema() == nil {
		return false
	}
	for key := range at.Schema().Fields {
		if at.Field(key).DefaultIn(jsontree.NewObject()) != nil || len(at.DerivedDefaults()) > 0 {
			return false
		}
	}
	if v.isLeaf() {
		return at.Schema().Type == schema.String && (v.computed != nil && v.computed.Type() == expr.String || v.kind == jsontree.String && v.text() != "")
	}
	return len(v.items)+len(v.members) > 0 &&
		!slices.ContainsFunc(v.items, func(item *value) bool { return !isStoredAsWritten(item, at.Item()) }) &&
		!slices.ContainsFunc(v.members, func(m member) bool { return m.computedKey != nil || !isStoredAsWritten(m.value, at.Field(m.key)) })
}

// keepItems writes the items that the edit's list has, and returns the guard that the edit's item is
// complete and is not among them.
func (w *textWriter) keepItems(list *textNode, e edit) guard {
	own := w.lookUp(e.path)
	w.err, w.copies = cmp.Or(w.err, own.goErr), true
	list.child(own.code.Setup+"{{ range "+own.code.Pipeline+" }}", true).child(`- {{ template "copy" . }}`, false)

	isNew := guard{celErr: errNeedsText}
	var filled []string
	item := w.goValue(e.value, &isNew.code.Setup, &filled)
	isNew.code.Pipeline = "and " + strings.Join(filled, " ") + " (not (has " + item + " (concat " + own.code.Pipeline + " list)))"
	return isNew
}

// goValue returns the Go template argument that builds a value. It adds what must run first to setup,
// and each computed part to computed.
func (w *textWriter) goValue(v *value, setup *string, computed *[]string) string {
	switch {
	case v.computed != nil:
		code, err := v.computed.Go()
		w.err, *setup, *computed = cmp.Or(w.err, err), *setup+code.Setup, appendNew(*computed, argument(code.Pipeline))
		return argument(code.Pipeline)
	case v.isLeaf():
		return draft.Quote(v.text())
	case v.kind == jsontree.Array:
		call := "(list"
		for _, item := range v.items {
			call += " " + w.goValue(item, setup, computed)
		}
		return call + ")"
	}
	call := "(dict"
	for _, m := range v.members {
		call += " " + draft.Quote(m.key) + " " + w.goValue(m.value, setup, computed)
	}
	return call + ")"
}
