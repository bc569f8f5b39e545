package templates

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

const (
	// The API server's second call for an object follows its first within the other webhooks' time.
	historyTime   = 10 * time.Second
	historyLength = 32
	// catchUpTime is for a replica that gets the second call before it has the first one's revision.
	catchUpTime = 250 * time.Millisecond
)

// history holds a compiler's newest catalog, and those before it for a moment.
type history struct {
	mutex    sync.Mutex
	catalogs []*Catalog // oldest first
}

func (h *history) add(catalog *Catalog) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	kept := h.catalogs
	if last := len(kept) - 1; last >= 0 {
		retired := kept[last].serial
		catalog.serial = retired + 1
		if maps.Equal(kept[last].units, catalog.units) {
			// Many rebuilds change no template. They must neither take memory nor push edits out.
			kept = kept[:last]
		} else {
			time.AfterFunc(historyTime, func() { h.forgetUpTo(retired) })
		}
	}
	h.catalogs = append(slices.Clone(kept[max(0, len(kept)-historyLength):]), catalog)
}

func (h *history) forgetUpTo(serial uint64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.catalogs = slices.DeleteFunc(slices.Clone(h.catalogs), func(c *Catalog) bool { return c.serial <= serial })
}

func (h *history) list() []*Catalog {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.catalogs
}

// ofFirstCall returns the catalog to go on with. When a template is edited between the API server's
// two calls for one object, the new revision would be merged under the old one's values, and the
// object would be a mix. No work is skipped, and an annotation that the author sent counts for nothing.
func (c *Catalog) ofFirstCall(ctx context.Context, object *jsontree.Node, namespace string) *Catalog {
	applied := object.At(appliedPath...).Text()
	knows := func(catalog *Catalog) bool {
		return len(catalog.appliedIn(applied, namespace)) > strings.Count(applied, ",")
	}
	if applied == "" || c.history == nil || knows(c) || !authorship.AddedInAdmission(object, appliedPath...) {
		return c
	}
	const pause = 10 * time.Millisecond
	for waited := time.Duration(0); waited < catchUpTime && ctx.Err() == nil; waited += pause {
		for _, catalog := range slices.Backward(c.history.list()) {
			if knows(catalog) {
				return catalog
			}
		}
		time.Sleep(pause)
	}
	return c
}
