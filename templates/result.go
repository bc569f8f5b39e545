package templates

import (
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/templates/internal/mutate"
)

// Result is what an object becomes.
type Result struct {
	// Patch is an RFC 6902 patch of the request's object, or nil when nothing changes.
	Patch []byte
	// Warnings are for the object's author.
	Warnings []string
	// Applied are the names of the templates in force, lowest first.
	Applied []string
	Audits  []Audit
	// Conflicts are the values that were left out. Warnings tell of each.
	Conflicts []Conflict
	// UnknownNamespace is set by [Catalog.Preview] when a selector needed the labels of a namespace that
	// neither the request nor a source has. That namespace counted as having none.
	UnknownNamespace string

	details mutate.Result
}

// Conflict is a template's value that would have made the object invalid.
type Conflict struct{ Template, Path, Reason string }

// Audit is what a template in Audit mode would change.
type Audit struct {
	Template string
	// Paths are JSON pointers. There are none if the template would refuse the object.
	Paths []string
	// Removed are the last of Paths: those that the object would lose. They lead into the object as admission leaves it today.
	Removed []string
	// Refusal is why the template would refuse the object, or empty.
	Refusal string
	// Warnings are those of the result that tell of this.
	Warnings []string

	before, after *jsontree.Node
}

func auditOf(a mutate.Audit) Audit {
	return Audit{Template: a.Template, Paths: a.Paths, Removed: a.Removed, Refusal: a.Refusal, Warnings: a.Warnings, before: a.Before, after: a.After}
}

func newResult(details *mutate.Result, err error) (*Result, error) {
	if err != nil {
		return nil, publicError(err)
	}
	return &Result{
		Patch:     jsontree.Patch(details.Before, details.After),
		Warnings:  details.Warnings,
		Applied:   details.Applied,
		Audits:    convertAll(details.Audits, auditOf),
		Conflicts: convertAll(details.Conflicts, func(c conflict.Conflict) Conflict { return Conflict(c) }),

		UnknownNamespace: details.UnknownNamespace,
		details:          *details,
	}, nil
}

// Object returns the patched object as JSON on one line.
func (r *Result) Object() []byte { return []byte(r.details.After.String()) }

// Change is one value that differs from the request's, with where it was written.
type Change struct {
	// Path is a JSON pointer into the result, or for a removal to where the value was.
	Path    string
	Removed bool
	// Template is empty for a removal, and for what Undercoat itself wrote.
	Template string
	// File and Line are set for a template from a file.
	File     string
	Line     int
	Override bool
}

// Changes lists the differences between the request's object and the result, value by value.
func (r *Result) Changes() []Change {
	var changes []Change
	for _, op := range jsontree.Diff(r.details.Before, r.details.After) {
		changes = appendChanges(changes, op.Path, op.Value)
	}
	return changes
}

func appendChanges(changes []Change, path string, value *jsontree.Node) []Change {
	for _, member := range value.Members() {
		changes = appendChanges(changes, path+"/"+jsontree.EscapeKey(member.Key), member.Value)
	}
	for i, item := range value.Items() {
		changes = appendChanges(changes, path+"/"+strconv.Itoa(i), item)
	}
	if value.Len() > 0 {
		return changes
	}
	change := Change{Path: path, Removed: value == nil}
	if origin := value.Origin(); origin != nil {
		change.Template, change.File, change.Line, change.Override = origin.Template, origin.File, origin.Line, origin.Override
	}
	return append(changes, change)
}

// Unmatched is a template whose match did not select the object.
type Unmatched struct{ Template, Reason string }

// Unmatched says why each template with a match for the object's kind, or for its Pods, is not in
// force. It may look the namespace up: call it while the request's context is live, and from one
// goroutine.
func (r *Result) Unmatched() []Unmatched {
	return convertAll(r.details.Unmatched(), func(u mutate.Unmatched) Unmatched { return Unmatched(u) })
}
