package drift

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/templates"
)

// leavePodsAlone are the controllers that never write their pod template back to a Pod they have made.
var leavePodsAlone = []schema.GroupKind{
	{Group: "apps", Kind: "ReplicaSet"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
	{Kind: "ReplicationController"}, jobKind,
}

// plan is the patch that brings one stored object as far up to date as it can get in place.
type plan struct {
	// patch is an RFC 6902 patch, and changes is what may be shown of it.
	patch   []byte
	changes []*Change
	after   *jsontree.Node
	// rollsPods says that the object's controller answers the patch with a rollout.
	rollsPods bool
}

// plan returns nil if there is nothing to patch, if the object is its controller's to change, or if
// the patch would stop a container.
func (c *comparer) plan(ctx context.Context, stored *jsontree.Node) (*plan, error) {
	kind := kube.KindOf(stored).GroupKind()
	controller, isControlled := kube.ControllerOf(stored)
	if isControlled && (kind != kube.Pod || !slices.Contains(leavePodsAlone, controller)) {
		return nil, nil
	}
	result, err := c.catalog.Reapply(ctx, templates.Request{Object: stored.Append(nil), LookUpNamespace: c.lookUp, LookUpOwner: c.lookUpOwner})
	if err != nil || result.Patch == nil {
		return nil, err
	}
	after, err := jsontree.Parse(result.Object())
	if err != nil {
		return nil, err
	}
	if isControlled && c.changesWrittenLabel(stored, after) {
		// The controller's selector may depend on that label, and it would then replace the Pod.
		return nil, nil
	}
	if stopsContainers(stored, after) {
		return nil, nil
	}
	if c.hidesWhatIsLeft(ctx, stored, after, result) {
		return nil, nil
	}
	p := &plan{patch: result.Patch, after: after, rollsPods: c.restartsPods(ctx, stored, after)}
	for _, change := range result.Changes() {
		p.changes = append(p.changes, describe(stored, after, change))
	}
	return p, nil
}

// hidesWhatIsLeft reports whether a patch would record a new revision that it does not give in full,
// and has too little else to offer: nothing at all, or part of a Pod that must be replaced anyway.
func (c *comparer) hidesWhatIsLeft(ctx context.Context, stored, after *jsontree.Node, result *templates.Result) bool {
	changesValues := slices.ContainsFunc(result.Changes(), func(change templates.Change) bool { return !isRecord(change.Path) })
	if changesValues && kube.KindOf(stored).GroupKind() != kube.Pod || len(c.outdatedIn(stored)) == 0 || len(c.outdatedIn(after)) > 0 {
		return false
	}
	return !c.verdictAfterPatch(ctx, stored, after).clean()
}

// changesWrittenLabel reports whether a label that did not come from admission is changed or removed.
func (c *comparer) changesWrittenLabel(stored, after *jsontree.Node) bool {
	written := authorship.AsWritten(stored, c.catalog.Shape(stored))
	if written == nil {
		written = stored
	}
	return slices.ContainsFunc(written.At("metadata", "labels").Members(), func(label jsontree.Member) bool {
		return !jsontree.Equal(label.Value, after.At("metadata", "labels", label.Key))
	})
}

// markFixable notes in an object's verdict whether a patch would leave nothing to report.
func (c *comparer) markFixable(ctx context.Context, stored *jsontree.Node, verdict *Verdict) {
	if verdict.Refusal != "" || verdict.clean() {
		return
	}
	// An object on which the templates fail is simply not fixable. With --fix the error is shown.
	if p, err := c.plan(ctx, stored); err == nil && p != nil && c.verdictAfterPatch(ctx, stored, p.after).clean() {
		verdict.Fixable, verdict.RollsPods = true, p.rollsPods
	}
}
