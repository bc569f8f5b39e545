package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// Entry is a compiled template together with everything beneath it: its parents, and the templates
// of its name in lower layers. An object names or matches an entry, and gets all of its parts.
type Entry struct {
	Key      source.Key
	Template *compile.Template
	// Beneath is the entry of the same name in the next lower layer, or nil. It may be another kind's variant.
	Beneath *Entry

	// Merges are the parts that merge, lowest first, and Overrides those whose overrides run, in
	// that order. Both are empty while the entry is not Ready.
	Merges, Overrides []Part
	// HasExemptions says that some part has containers in Exempt.
	HasExemptions bool
	// Match is the template's own, or the one that it keeps from a lower layer.
	Match *compile.Match
	// IsPolicy says that Match is in force.
	IsPolicy bool
	// OnUpdate is the template's own, or that of the lower layer that it merges over. It holds for
	// all of the entry's parts, and is never empty.
	OnUpdate v1alpha1.OnUpdate
	// UsableIn must all select a namespace for the entry to be named there.
	UsableIn []UsableIn

	Revision string
	// Problems are the template's own, and those of linking it.
	Problems []source.Problem

	// variants is nil unless the template has several targets.
	variants []*Entry
	// extendsDepth counts the levels of parents.
	extendsDepth int
	// linked is set once the entry has its parts.
	linked bool
}

// Part is the role of one compiled template in an entry.
type Part struct {
	Template *compile.Template
	// Audit is set if the template, or the child through which it was reached, is in Audit mode.
	Audit bool
	// Replaced marks a part that still applies only because the layer that replaces it is in Audit mode.
	Replaced bool
	// RunsAgain marks overrides that run at this position even if they have run earlier.
	RunsAgain bool
	// Exempt are the containers that the children through which the template was reached take out of
	// its reach, with skipContainersInParents.
	Exempt []string
}

// hasRoleOf reports whether two parts differ at most in their exemptions.
func (p Part) hasRoleOf(other Part) bool {
	return p.Template == other.Template && p.Audit == other.Audit && p.Replaced == other.Replaced && p.RunsAgain == other.RunsAgain
}

// UsableIn is the spec.usableIn of one template.
type UsableIn struct {
	Owner      *compile.Template
	Namespaces labels.Selector
}

// Ready reports whether the entry can be used.
func (e *Entry) Ready() bool { return len(e.Problems) == 0 }

// Changes reports whether any part is in Apply mode.
func (e *Entry) Changes() bool {
	return slices.ContainsFunc(e.Merges, func(part Part) bool { return !part.Audit })
}

// Audits reports whether any part is in Audit mode.
func (e *Entry) Audits() bool {
	return slices.ContainsFunc(e.Merges, func(part Part) bool { return part.Audit })
}

// Includes reports whether the template is one of the entry's parts, whole or cut to its metadata.
func (e *Entry) Includes(template *compile.Template) bool {
	isIt := func(part Part) bool { return part.Template.ID == template.ID }
	return slices.ContainsFunc(e.Merges, isIt) || slices.ContainsFunc(e.Overrides, isIt)
}

// revision follows every part, so that an edit of a parent shows in its children. Stored objects
// name revisions, so the way that it is worked out must never change.
func (e *Entry) revision() string {
	hash := sha256.New()
	for _, part := range slices.Concat(e.Merges, e.Overrides) {
		hash.Write(part.Template.Hash[:])
	}
	return hex.EncodeToString(hash.Sum(nil)[:5])
}
