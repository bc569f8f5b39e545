package drift

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// Audits says what the templates in Audit mode would do if a stored object, given as request.Parsed, were
// created again. It goes by the object alone, not by the pod template that it was made from.
func Audits(ctx context.Context, catalog *templates.Catalog, request templates.Request) ([]templates.Audit, error) {
	c := newComparer(catalog, request.LookUpNamespace)
	c.lookUpOwner = request.LookUpOwner
	result, err := c.recreate(ctx, asCreated(request.Parsed))
	if err != nil {
		return nil, err
	}
	return result.Audits, nil
}

// recreate admits an object without what templates gave it. That would pass for its own, and no trial
// could replace or remove it.
func (c *comparer) recreate(ctx context.Context, object *jsontree.Node) (*templates.Result, error) {
	if len(appliedEntries(object)) > 0 {
		object = kube.WithDefaults(c.originalOf(ctx, object).object, c.catalog.Shape(object))
	}
	return c.admit(ctx, object)
}

// audit adds a finding for each template in Audit mode that would change or refuse the object if that
// were created again, or the next Pod of an idle workload.
func (s *scan) audit(ctx context.Context, stored *jsontree.Node) error {
	podTemplate := s.idle.see(stored)
	isReached := slices.Contains(s.reached, kube.KindOf(stored).GroupKind())
	if !isReached && podTemplate == nil {
		return nil
	}
	var verdicts, ofNextPod []*Verdict
	var refusal error
	if isReached {
		verdicts, refusal = auditVerdicts(ctx, s.current, s.baseline, asCreated(stored))
	}
	if podTemplate != nil && refusal == nil {
		ofNextPod, refusal = auditVerdicts(ctx, s.current.forPodsOf(stored), s.baseline.forPodsOf(stored), s.current.nextPodOf(stored, podTemplate))
	}
	if err := ctx.Err(); err != nil {
		return err // the engine's refusal says nothing of the object
	}
	s.findings.checked++
	if refusal != nil {
		s.findings.addUntried(stored)
	}
	for _, verdict := range ofNextPod {
		verdict.NextPod = true
	}
	found := s.findings.found
	for _, verdict := range slices.Concat(verdicts, ofNextPod) {
		if err := s.findings.add(ctx, stored, outcome{left: verdict}); err != nil {
			return err
		}
		// An object counts once, however many templates would change it.
		s.findings.found = found + 1
	}
	return nil
}

// auditVerdicts returns an error if the templates in force refuse the object. The baseline may be nil.
func auditVerdicts(ctx context.Context, current, baseline *comparer, object *jsontree.Node) (verdicts []*Verdict, refusal error) {
	result, refusal := current.recreate(ctx, object)
	if refusal != nil {
		return nil, refusal
	}
	var live *templates.Result
	if len(result.Audits) > 0 && baseline != nil {
		// If the cluster's own templates refuse the object, there is nothing of theirs to compare with.
		live, _ = baseline.recreate(ctx, object)
	}
	for _, audit := range result.Audits {
		if verdict := auditVerdict(audit, result, live, current.catalog.Shape(object)); verdict != nil {
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts, nil
}

// auditVerdict spells out one template's finding, or returns nil if there is nothing to tell. Live is what
// the cluster's own templates make of the object, and is nil unless files take the place of some.
func auditVerdict(audit templates.Audit, result, live *templates.Result, shape kube.Shape) *Verdict {
	verdict := &Verdict{Audit: audit.Template, Refusal: audit.Refusal}
	if len(audit.Paths) == 0 {
		return verdict
	}
	today, applied := audit.Trees()
	belongs := func(pointer string) bool {
		return slices.ContainsFunc(audit.Paths, func(path string) bool { return isWithin(pointer, path) || isWithin(path, pointer) })
	}
	if live != nil && slices.Contains(live.Applied, audit.Template) && !slices.Contains(result.Applied, audit.Template) {
		// The file is an edit of a template that is in force, so that is what it would replace.
		_, today = live.Trees()
		belongs = func(pointer string) bool { return !isRecord(pointer) }
	}
	for _, difference := range shape.Differences(today, applied) {
		for _, change := range appendLeaves(nil, difference) {
			// After a trial that many templates shared, the result has the others' changes too.
			if belongs(change.Path) {
				verdict.Changes = append(verdict.Changes, describe(applied, applied, change))
			}
		}
	}
	if len(verdict.Changes) == 0 && live != nil {
		return nil
	}
	slices.SortStableFunc(verdict.Changes, func(a, b *Change) int { return strings.Compare(a.Path, b.Path) })
	return verdict
}

// appendLeaves splits a new value into single ones, since only those can be told from a secret. A removed
// map is split into its fields.
func appendLeaves(changes []templates.Change, difference kube.Difference) []templates.Change {
	pointer, value := difference.Pointer, difference.After
	if value == nil {
		isItem := strings.HasSuffix(strings.TrimRight(pointer, "0123456789"), "/")
		if isItem || len(difference.Before.Members()) == 0 {
			return append(changes, templates.Change{Path: pointer, Removed: true})
		}
		for _, member := range difference.Before.Members() {
			changes = appendLeaves(changes, kube.Difference{Pointer: pointer + "/" + jsontree.EscapeKey(member.Key), Before: member.Value})
		}
		return changes
	}
	if value.Len() == 0 {
		return append(changes, templates.Change{Path: pointer})
	}
	for _, member := range value.Members() {
		changes = appendLeaves(changes, kube.Difference{Pointer: pointer + "/" + jsontree.EscapeKey(member.Key), After: member.Value})
	}
	for at, item := range value.Items() {
		changes = appendLeaves(changes, kube.Difference{Pointer: pointer + "/" + strconv.Itoa(at), After: item})
	}
	return changes
}

func isWithin(pointer, parent string) bool {
	rest, hasPrefix := strings.CutPrefix(pointer, parent)
	return hasPrefix && (rest == "" || rest[0] == '/')
}
