package controller

import (
	"context"
	"slices"
	"sync"
	"time"
	"weak"

	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// historyTime is how long a replaced catalog is kept. The API server's second call for an object
	// follows its first within the time that the other webhooks take.
	historyTime = 10 * time.Second
	// historyLength bounds the memory that a burst of edits takes.
	historyLength = 32
	// historyBytes does so for edits of large templates, and for those of a common parent, each of which
	// links every child anew. It counts what a replaced catalog does not share with the next.
	historyBytes = 24 << 20
	bytesPerLink = 400
	// catchUpTime is how long a replica waits for a revision that another replica already has.
	catchUpTime = 250 * time.Millisecond
)

// history holds the catalog in force and, for a moment, the ones that it replaced. The API server
// can call twice for one object. If a template is edited between the calls, the second call must go
// on with the first one's catalog, or the object would be a mix of two revisions.
type history struct {
	mutex sync.Mutex
	// entries are in order of age, oldest first. The slice is replaced and never changed.
	entries []*historyEntry
	// grown is closed when the next catalog is added. It is nil until someone asks for it.
	grown chan struct{}
}

type historyEntry struct {
	catalog *templates.Catalog
	// unshared counts the bytes that the next catalog has replaced. Only add uses it.
	unshared int
}

func newHistory() *history { return &history{} }

// add records the catalog that has just come into force.
func (h *history) add(catalog *templates.Catalog) {
	entry := &historyEntry{catalog: catalog}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	kept := h.entries
	if last := len(kept) - 1; last >= 0 {
		replaced := kept[last]
		changed := catalog.ChangedSince(replaced.catalog)
		if sameRevisions(replaced.catalog, catalog, changed) {
			// Many rebuilds change no template. They must neither take memory nor push edits out.
			kept = kept[:last]
		} else {
			for _, namespace := range changed {
				replaced.unshared += unsharedBytes(replaced.catalog.TemplatesIn(namespace), catalog.TemplatesIn(namespace))
			}
			h.forgetLater(replaced)
		}
	}
	h.entries = append(slices.Clone(newestWithinBounds(kept)), entry)
	if h.grown != nil {
		close(h.grown)
		h.grown = nil
	}
}

// unsharedBytes estimates what only the earlier of two lists of a namespace's templates holds.
func unsharedBytes(before, after []templates.Info) int {
	type version struct {
		uid        types.UID
		generation int64
		size       int
	}
	kept := make(map[version]bool, len(after))
	for _, info := range after {
		kept[version{info.UID, info.Generation, info.Size}] = true
	}
	bytes := len(before) * bytesPerLink
	for _, info := range before {
		if !kept[version{info.UID, info.Generation, info.Size}] {
			bytes += info.Size
		}
	}
	return bytes
}

// newestWithinBounds returns as many of the replaced catalogs as may be kept. The newest always is.
func newestWithinBounds(replaced []*historyEntry) []*historyEntry {
	replaced = replaced[max(0, len(replaced)-historyLength):]
	unshared := 0
	for i, entry := range slices.Backward(replaced) {
		if unshared += entry.unshared; unshared > historyBytes && i < len(replaced)-1 {
			return replaced[i+1:]
		}
	}
	return replaced
}

// forgetLater drops an entry after historyTime. The timer holds only a weak pointer, so that an
// entry which newer ones push out frees its catalog at once.
func (h *history) forgetLater(entry *historyEntry) {
	replaced := weak.Make(entry)
	time.AfterFunc(historyTime, func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.entries = slices.DeleteFunc(slices.Clone(h.entries), func(e *historyEntry) bool { return e == replaced.Value() })
	})
}

func (h *history) snapshot() (entries []*historyEntry, grown <-chan struct{}) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.grown == nil {
		h.grown = make(chan struct{})
	}
	return h.entries, h.grown
}

// find returns the newest catalog that has the revisions of an applied annotation. If there is none,
// it waits up to catchUpTime for one, and then returns nil.
func (h *history) find(ctx context.Context, namespace, applied string) *templates.Catalog {
	ctx, cancel := context.WithTimeout(ctx, catchUpTime)
	defer cancel()
	for {
		entries, grown := h.snapshot()
		for _, entry := range slices.Backward(entries) {
			if entry.catalog.HasRevisions(namespace, applied) {
				return entry.catalog
			}
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil
		}
	}
}

// sameRevisions reports whether two catalogs answer for the same applied annotations, given the
// namespaces in which they differ at all.
func sameRevisions(a, b *templates.Catalog, changed []string) bool {
	return !slices.ContainsFunc(changed, func(namespace string) bool {
		return !slices.EqualFunc(a.TemplatesIn(namespace), b.TemplatesIn(namespace), func(x, y templates.Info) bool {
			return x.Name == y.Name && x.Revision == y.Revision && (x.Match == nil) == (y.Match == nil)
		})
	})
}
