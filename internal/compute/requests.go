package compute

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// OriginOfValues returns the origin for what the expression computes, given where it was written.
//
// It goes by the names in the expression, because the paths that it reads end where a with, a range or
// a variable takes over.
func (e *Expression) OriginOfValues(written *jsontree.Origin) *jsontree.Origin {
	readsRequests := e.outline.namesRequests && (e.reads("object") || e.reads("item"))
	if !readsRequests || written == nil || !written.Override {
		return written
	}
	origin := *written
	origin.FromRequests = true
	return &origin
}

// noteKeys is told of the fields and strings with which the template may look into a map.
func (w *walker) noteKeys(keys ...string) {
	if slices.Contains(keys, "requests") {
		w.outline.namesRequests = true
	}
}
