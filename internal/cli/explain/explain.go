// Package explain tells where each field of an object came from, and what templates did not do.
package explain

import (
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/templates"
)

// Origin is who wrote a value.
type Origin string

// The origins.
const (
	FromObject    Origin = "object"
	FromDefault   Origin = "default"
	FromTemplate  Origin = "template"
	FromOverride  Origin = "override"
	FromUndercoat Origin = "undercoat"
	FromStored    Origin = "stored"   // of an update: the write lacks the value, and the stored object's stays
	FromServer    Origin = "server"   // of a stored object: the API server or one of its plugins
	FromUnknown   Origin = "unknown"  // of a stored object: nothing records who wrote it
	FromConflict  Origin = "conflict" // of what a value lost to: the value was left out
)

// Report explains one object.
type Report struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	// Source is the file and line of an object that is not stored.
	Source string `json:"source,omitempty"`
	// Old is the file and line of the stored object that it updates.
	Old       string         `json:"old,omitempty"`
	Object    *jsontree.Node `json:"object"`
	Templates []string       `json:"templates"`
	Fields    []Field        `json:"fields"`
	Removed   []Removal      `json:"removed"`
	LeftOut   []Omission     `json:"leftOut"`
	Lost      []Loss         `json:"lost"`
	Unmatched []Omission     `json:"unmatched"`
	// Pending is what the templates would still change in a stored object.
	Pending  []Pending `json:"pending"`
	Warnings []string  `json:"warnings"`
	Notes    []string  `json:"notes"`
	// Changed says that admission changes the object, or for a stored one that it did or would.
	Changed bool `json:"-"`
	// inherited lists the templates that a stored object has from its pod template.
	inherited string
	// isRefused is set for a stored object that the templates would refuse today.
	isRefused bool
}

// Field is a value with nothing inside it. Path is a JSON pointer into Report.Object.
type Field struct {
	Path  string         `json:"path"`
	Value *jsontree.Node `json:"value"`
	Writer
	Replaces        *jsontree.Node `json:"replaces,omitempty"`
	ReplacesDefault *jsontree.Node `json:"replacesDefault,omitempty"`
}

// Writer is an origin, with the place in a template if it is one.
type Writer struct {
	Origin   Origin `json:"origin"`
	Template string `json:"template,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Removal is a value that the result lacks. Path is a JSON pointer into the input.
type Removal struct {
	Path  string         `json:"path"`
	Value *jsontree.Node `json:"value"`
}

// Omission is a template, or one value of it, that was not applied.
type Omission struct {
	Template string `json:"template"`
	Path     string `json:"path,omitempty"`
	Reason   string `json:"reason"`
}

// Pending is a change that a stored object has not had.
type Pending struct {
	Path    string `json:"path"`
	Removed bool   `json:"removed,omitempty"`
	Writer
}

func newReport(object *jsontree.Node) *Report {
	metadata := object.Get("metadata")
	name := metadata.Get("name").Text()
	if name == "" {
		name = metadata.Get("generateName").Text()
	}
	return &Report{
		Kind: object.Get("kind").Text(), Name: name, Namespace: metadata.Get("namespace").Text(), Object: object,
		// Programs get empty lists, never null.
		Templates: []string{}, Removed: []Removal{}, LeftOut: []Omission{}, Lost: []Loss{}, Unmatched: []Omission{},
		Pending: []Pending{}, Warnings: []string{}, Notes: []string{},
	}
}

func (r *Report) addVerdicts(result *templates.Result) {
	r.Templates = append(r.Templates, result.Applied...)
	r.Changed = result.Patch != nil
	r.addLosses(result)
	var told []string
	for _, c := range result.Conflicts {
		r.LeftOut = append(r.LeftOut, Omission{c.Template, c.Path, c.Reason})
		told = append(told, conflict.Conflict(c).String())
	}
	for _, u := range result.Unmatched() {
		r.Unmatched = append(r.Unmatched, Omission{Template: u.Template, Reason: u.Reason})
	}
	for _, warning := range result.Warnings {
		if !slices.Contains(told, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
}

func writerOf(origin *jsontree.Origin) Writer {
	w := Writer{FromTemplate, origin.Template, origin.File, origin.Line}
	if origin.Override {
		w.Origin = FromOverride
	}
	return w
}

func (w Writer) isTemplate() bool { return w.Origin == FromTemplate || w.Origin == FromOverride }

func keyPointer(parent, key string) string { return parent + "/" + jsontree.EscapeKey(key) }

func itemPointer(parent string, i int) string { return parent + "/" + strconv.Itoa(i) }

func isAppliedAnnotation(pointer string) bool { return strings.HasSuffix(pointer, appliedPointer) }
