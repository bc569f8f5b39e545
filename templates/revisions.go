package templates

import "strings"

// HasRevisions reports whether the catalog has every name@revision of an undercoat.dev/applied
// annotation, as an object in the namespace sees them. It is false for an empty annotation.
func (c *Catalog) HasRevisions(namespace, applied string) bool {
	for entry := range strings.SplitSeq(applied, ",") {
		if len(c.appliedIn(entry, namespace)) == 0 {
			return false
		}
	}
	return true
}
