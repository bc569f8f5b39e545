package templates

import (
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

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
	var leaves func(path string, value *jsontree.Node)
	leaves = func(path string, value *jsontree.Node) {
		for _, member := range value.Members() {
			leaves(path+"/"+jsontree.EscapeKey(member.Key), member.Value)
		}
		for i, item := range value.Items() {
			leaves(path+"/"+strconv.Itoa(i), item)
		}
		if value.Len() > 0 {
			return
		}
		change := Change{Path: path, Removed: value == nil}
		if origin := value.Origin(); origin != nil {
			change.Template, change.File, change.Line, change.Override = origin.Template, origin.File, origin.Line, origin.Override
		}
		changes = append(changes, change)
	}
	for _, op := range jsontree.Diff(r.before, r.after) {
		leaves(op.Path, op.Value)
	}
	return changes
}
