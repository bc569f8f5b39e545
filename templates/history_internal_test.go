package templates

import "testing"

func TestARebuildThatChangesNoTemplateTakesNoPlaceInTheHistory(t *testing.T) {
	var h history
	beforeEdit := &Catalog{units: map[unitKey]*unit{{generation: 1}: {}}}
	h.add(beforeEdit)
	edited := map[unitKey]*unit{{generation: 2}: {}}
	var newest *Catalog
	for range 2 * historyLength {
		newest = &Catalog{units: edited}
		h.add(newest)
	}
	if kept := h.list(); len(kept) != 2 || kept[0] != beforeEdit || kept[1] != newest {
		t.Errorf("the history holds %d catalogs, want the one before the edit and the newest", len(kept))
	}
}
