package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/templates"
)

// maxMessageBytes is well inside the 32,768 characters that a condition may hold.
const maxMessageBytes = 4096

// writeStatuses reports on the templates of the catalog that was last registered.
func (c *Cluster) writeStatuses(ctx context.Context, term *term) error {
	catalog := term.registered.Load()
	if catalog == nil {
		return nil
	}
	var faults []error
	for _, info := range catalog.Templates() {
		if info.UID == "" {
			continue
		}
		// In both cases the watch is about to bring a newer state, and another run.
		if err := c.writeStatus(ctx, info); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			faults = append(faults, fmt.Errorf("writing the status of template %q: %w", info.Name, err))
		}
	}
	return errors.Join(faults...)
}

func (c *Cluster) writeStatus(ctx context.Context, info templates.Info) error {
	template, status := emptyTemplate(info.Namespace)
	if err := c.cached.Get(ctx, client.ObjectKey{Namespace: info.Namespace, Name: info.Name}, template, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	if template.GetUID() != info.UID || template.GetGeneration() != info.Generation {
		return nil // A newer catalog is on its way.
	}
	// The template shares its content with the cache, and most runs change no status.
	before := *status
	status.Conditions = slices.Clone(status.Conditions)
	status.ObservedGeneration, status.Target, status.Revision = info.Generation, info.Target.String(), info.Revision
	ready := readyCondition(info)
	meta.SetStatusCondition(&status.Conditions, ready)
	setWarningCondition(&status.Conditions, info)
	if equality.Semantic.DeepEqual(&before, status) {
		return nil
	}
	updated := template.DeepCopyObject().(client.Object)
	if err := c.live.Status().Update(ctx, updated); err != nil {
		return err
	}
	if was := meta.FindStatusCondition(before.Conditions, ready.Type); was == nil || was.Reason != ready.Reason || before.Revision != info.Revision {
		c.recordEvent(updated, info, ready)
	}
	return nil
}

func emptyTemplate(namespace string) (client.Object, *v1alpha1.TemplateStatus) {
	if namespace == "" {
		template := &v1alpha1.ClusterBaseTemplate{}
		return template, &template.Status
	}
	template := &v1alpha1.BaseTemplate{}
	return template, &template.Status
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
