package mutate

import (
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// Audit is what a template in Audit mode would change.
type Audit struct {
	Template string
	// Paths are JSON pointers. There are none if the template would refuse the object.
	Paths []string
}

// audit makes a pass in which the entry is in Apply mode, and reports how that differs from the result.
func (a *admission) audit(entry *catalog.Entry, result *jsontree.Node) {
	applied, err := a.newPass(a.object, entry).run()
	if err != nil {
		a.result.warn("template %q is in Audit mode, and would refuse this object: %v", entry.Key, err)
		a.result.Audits = append(a.result.Audits, Audit{Template: entry.Key.String()})
		return
	}
	if paths := changedPaths(result, applied); len(paths) > 0 {
		a.result.warn("template %q is in Audit mode, and would change %s", entry.Key, strings.Join(paths, ", "))
		a.result.Audits = append(a.result.Audits, Audit{Template: entry.Key.String(), Paths: paths})
	}
}

// changedPaths lists the differences field by field. A new item of a list counts as one.
func changedPaths(before, after *jsontree.Node) []string {
	var paths []string
	for _, op := range jsontree.Diff(before, after) {
		if op.Op == "add" && endsInPosition(op.Path) {
			paths = append(paths, op.Path)
		} else {
			paths = appendFieldPaths(paths, op.Path, op.Value)
		}
	}
	return paths
}

func appendFieldPaths(paths []string, path string, value *jsontree.Node) []string {
	if len(value.Members()) == 0 {
		return append(paths, path)
	}
	for _, member := range value.Members() {
		paths = appendFieldPaths(paths, path+"/"+jsontree.EscapeKey(member.Key), member.Value)
	}
	return paths
}

func endsInPosition(pointer string) bool {
	return strings.HasSuffix(strings.TrimRight(pointer, "0123456789"), "/")
}
