package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/registration"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// maxMessageBytes is well inside the 32,768 characters that a condition may hold.
	maxMessageBytes = 4096
	// statusesPerTurn is how many statuses of one namespace are written before the next has its turn.
	statusesPerTurn = 10
)

// statusChange is a status that differs from the stored one.
type statusChange struct {
	// template has the new status. It shares all else with the cache.
	template client.Object
	info     templates.Info
	before   v1alpha1.TemplateStatus
}

// followsEdit reports whether the template's own spec is newer than its status. Somebody may be waiting for that.
func (s statusChange) followsEdit() bool { return s.before.ObservedGeneration != s.info.Generation }

// writeStatuses gives one namespace its turn, or the ClusterBaseTemplates for "". It reports on the
// catalog that was last registered.
func (c *Cluster) writeStatuses(ctx context.Context, term *term, namespace string) error {
	if term.registered.Load() == nil {
		return nil // The term's first registration enqueues every namespace.
	}
	read, err := c.lastWriteIn(ctx, namespace)
	if err != nil {
		return err
	}
	if err := c.awaitRegistration(ctx, term, read); err != nil {
		return err
	}
	c.statuses.writing.Lock()
	defer c.statuses.writing.Unlock()
	changes := c.statusChanges(ctx, term.registered.Load().catalog, namespace, read)
	if len(changes) == 0 {
		return nil
	}
	if err := c.fence(ctx, term); err != nil {
		return err
	}
	turn := min(len(changes), statusesPerTurn)
	var faults []error
	for _, change := range changes[:turn] {
		// In both cases the watch is about to bring a newer state, and another turn.
		if err := c.writeStatus(ctx, change); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			faults = append(faults, fmt.Errorf("writing the status of template %q: %w", change.info.Name, err))
		}
	}
	// Each write's event asks for a routine turn, which takes care of the rest.
	if len(faults) == 0 && turn < len(changes) && changes[turn].followsEdit() {
		c.statuses.enqueueBacklog(namespace)
	}
	return errors.Join(faults...)
}

// lastWriteIn returns the position of the last write to the cached templates of a namespace.
func (c *Cluster) lastWriteIn(ctx context.Context, namespace string) (last registration.Position, err error) {
	var list client.ObjectList = &v1alpha1.BaseTemplateList{}
	if namespace == "" {
		list = &v1alpha1.ClusterBaseTemplateList{}
	}
	if err := c.cached.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return last, err
	}
	err = meta.EachListItem(list, func(template runtime.Object) error {
		last = last.Join(positionOf(template.(client.Object)))
		return nil
	})
	return last, err
}

// awaitRegistration waits until the edits are registered that the statuses up to a position can follow from.
// Such a status may be from another leader's newer catalog, and an older catalog would take it backwards.
func (c *Cluster) awaitRegistration(ctx context.Context, term *term, read registration.Position) error {
	await := func(holds func() bool) error {
		return wait.PollUntilContextCancel(ctx, catchUpPoll, true, func(context.Context) (bool, error) { return holds(), nil })
	}
	if err := await(func() bool { return c.delivered.get().Includes(read) }); err != nil {
		return err
	}
	// Later edits of BaseTemplates are left out, so that one busy tenant does not hold up every turn.
	edited := c.lastEdit.get()
	edited.Templates = min(edited.Templates, read.Templates)
	return await(func() bool { return term.registered.Load().position.Includes(edited) })
}

// statusChanges returns what is to be written in a namespace, the latest edit first. It leaves out the
// templates that were written after the position.
func (c *Cluster) statusChanges(ctx context.Context, catalog *templates.Catalog, namespace string, read registration.Position) []statusChange {
	var changes []statusChange
	for _, info := range catalog.TemplatesIn(namespace) {
		template, status := emptyTemplate(namespace)
		if info.UID == "" || c.cached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: info.Name}, template, client.UnsafeDisableDeepCopy) != nil {
			continue
		}
		if template.GetUID() != info.UID || template.GetGeneration() != info.Generation || !read.Includes(positionOf(template)) {
			continue // That write's event brings another turn.
		}
		before := *status
		status.Conditions = slices.Clone(status.Conditions)
		status.ObservedGeneration, status.Target, status.Revision = info.Generation, spellTargets(info), info.Revision
		status.Mode = modeOf(template)
		meta.SetStatusCondition(&status.Conditions, readyCondition(info))
		setWarningCondition(&status.Conditions, info)
		if !equality.Semantic.DeepEqual(&before, status) {
			changes = append(changes, statusChange{template: template, info: info, before: before})
		}
	}
	editedAt := func(change statusChange) uint64 {
		if !change.followsEdit() {
			return 0
		}
		return versionOf(change.template.GetResourceVersion())
	}
	slices.SortStableFunc(changes, func(a, b statusChange) int { return cmp.Compare(editedAt(b), editedAt(a)) })
	return changes
}

func (c *Cluster) writeStatus(ctx context.Context, change statusChange) error {
	updated := change.template.DeepCopyObject().(client.Object)
	if err := c.live.Status().Update(ctx, updated); err != nil {
		return err
	}
	c.recordEvent(updated, change)
	return nil
}

// spellTargets has no spaces, so that it stays one column of kubectl get.
func spellTargets(info templates.Info) string {
	kinds := make([]string, len(info.Targets))
	for i, target := range info.Targets {
		kinds[i] = target.Kind.String()
	}
	return strings.Join(kinds, ",")
}

func emptyTemplate(namespace string) (client.Object, *v1alpha1.TemplateStatus) {
	if namespace == "" {
		template := &v1alpha1.ClusterBaseTemplate{}
		return template, &template.Status
	}
	template := &v1alpha1.BaseTemplate{}
	return template, &template.Status
}

// modeOf fills in the default. A default in the CRD would change every stored spec, and with it every revision.
func modeOf(template client.Object) v1alpha1.Mode {
	var written v1alpha1.Mode
	switch template := template.(type) {
	case *v1alpha1.ClusterBaseTemplate:
		written = template.Spec.Mode
	case *v1alpha1.BaseTemplate:
		written = template.Spec.Mode
	}
	return cmp.Or(written, v1alpha1.ModeApply)
}

func readyCondition(info templates.Info) metav1.Condition {
	ready := metav1.Condition{
		Type: v1alpha1.ConditionReady, ObservedGeneration: info.Generation,
		Status: metav1.ConditionTrue, Reason: "Compiled", Message: "objects can use the template",
	}
	if info.Ready() {
		return ready
	}
	ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, info.Problems[0].Reason, conditionMessage(info.Problems)
	return ready
}

// setWarningCondition lists the template's warnings, or removes the condition if there are none.
func setWarningCondition(conditions *[]metav1.Condition, info templates.Info) {
	if len(info.Warnings) == 0 {
		meta.RemoveStatusCondition(conditions, v1alpha1.ConditionWarning)
		return
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: v1alpha1.ConditionWarning, ObservedGeneration: info.Generation,
		Status: metav1.ConditionTrue, Reason: "NeedsAttention", Message: conditionMessage(info.Warnings),
	})
}

func conditionMessage(problems []templates.Problem) string {
	texts := make([]string, len(problems))
	for i, problem := range problems {
		texts[i] = problem.Error()
	}
	return excerpt.Of(strings.Join(texts, "; "), maxMessageBytes)
}
