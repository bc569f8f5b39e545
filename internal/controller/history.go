package controller

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// historyTime is how long a replaced catalog is kept. The API server's second call for an object
	// follows its first within the time that the other webhooks take.
	historyTime = 10 * time.Second
	// historyLength bounds the memory that a burst of edits takes.
	historyLength = 32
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
	catalog   *templates.Catalog
	revisions [sha256.Size]byte
}

func newHistory() *history { return &history{} }

// add records the catalog that has just come into force.
func (h *history) add(catalog *templates.Catalog) {
	entry := &historyEntry{catalog: catalog, revisions: hashRevisions(catalog)}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	kept := h.entries
	if last := len(kept) - 1; last >= 0 {
		if kept[last].revisions == entry.revisions {
			// Many rebuilds change no template. They must neither take memory nor push edits out.
			kept = kept[:last]
		} else {
			h.forgetLater(kept[last])
		}
	}
	h.entries = append(slices.Clone(kept[max(0, len(kept)-historyLength):]), entry)
	if h.grown != nil {
		close(h.grown)
		h.grown = nil
	}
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

// hashRevisions covers all that decides which applied annotations a catalog can answer for.
func hashRevisions(catalog *templates.Catalog) [sha256.Size]byte {
	hash := sha256.New()
	for _, info := range catalog.Templates() {
		_, _ = fmt.Fprintln(hash, info.Namespace, info.Name, info.Revision, info.Match != nil)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
