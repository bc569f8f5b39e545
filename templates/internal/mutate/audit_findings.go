package mutate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// Audit is what a template in Audit mode would change.
type Audit struct {
	Template string
	// Paths are JSON pointers, and end with Removed, which the object would lose. There are none if
	// the template would refuse the object.
	Paths, Removed []string
	Refusal        string
	Warnings       []string
	// Before is the result that counts, and After the trial's.
	Before, After *jsontree.Node
}

// finding is one entry's part in the result of a trial, as JSON pointers.
type finding struct {
	changed, removed []string
	result           *jsontree.Node
}

func (f finding) isEmpty() bool { return len(f.changed)+len(f.removed) == 0 }

func (p *pass) reportRefusal(entry *catalog.Entry, err error) {
	p.reportAudit(Audit{Template: entry.Key.String(), Refusal: err.Error()}, "refuse this object: "+err.Error())
}

// reportFinding gives removals a warning of their own, since a long warning is cut short.
func (p *pass) reportFinding(entry *catalog.Entry, found finding) {
	var effects []string
	if len(found.changed) > 0 {
		effects = append(effects, "change "+strings.Join(found.changed, ", "))
	}
	if len(found.removed) > 0 {
		effects = append(effects, "remove "+strings.Join(found.removed, ", "))
	}
	p.reportAudit(Audit{
		Template: entry.Key.String(),
		Paths:    slices.Concat(found.changed, found.removed),
		Removed:  found.removed,
		Before:   p.result,
		After:    found.result,
	}, effects...)
}

func (p *pass) reportAudit(audit Audit, effects ...string) {
	result := p.admission.result
	for _, effect := range effects {
		warning := fmt.Sprintf("template %q is in Audit mode, and would %s", audit.Template, effect)
		audit.Warnings = append(audit.Warnings, warning)
		result.warn("%s", warning)
	}
	result.Audits = append(result.Audits, audit)
}

// findingOf lists the differences field by field. An item of a list counts as one.
func findingOf(before, after *jsontree.Node, shape kube.Shape) finding {
	found := finding{result: after}
	for _, difference := range shape.Differences(before, after) {
		if difference.After == nil {
			found.removed = appendPaths(found.removed, difference.Pointer, difference.Before)
		} else {
			found.changed = appendPaths(found.changed, difference.Pointer, difference.After)
		}
	}
	if len(found.removed) > 0 {
		return found
	}
	// Where nothing is lost, the paths are the patch's, which readers of the audit annotation rely on. It
	// takes a list that the object did not come with as one field, and so could not show a lost item.
	found.changed = nil
	for _, op := range jsontree.Diff(before, after) {
		found.changed = appendPaths(found.changed, op.Path, op.Value)
	}
	return found
}

func appendPaths(paths []string, pointer string, value *jsontree.Node) []string {
	if endsInPosition(pointer) {
		return append(paths, pointer)
	}
	return appendFieldPaths(paths, pointer, value)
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
