package controller

import (
	"cmp"
	"context"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// recordEvent tells of a new revision or a change in readiness. Status holds the same, so an event
// that is lost is only logged.
func (c *Cluster) recordEvent(ctx context.Context, info templates.Info, ready metav1.Condition) {
	const longestMessage = 1000
	event := &corev1.Event{
		// Events of objects outside namespaces are kept in default, where kubectl describe looks.
		ObjectMeta: metav1.ObjectMeta{GenerateName: "undercoat.", Namespace: cmp.Or(info.Namespace, metav1.NamespaceDefault)},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "BaseTemplate", Namespace: info.Namespace, Name: info.Name, UID: info.UID,
		},
		Type: corev1.EventTypeNormal, Reason: "Ready", Message: "revision " + info.Revision + " is in force",
		Source: corev1.EventSource{Component: "undercoat"}, Count: 1, FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(),
	}
	if info.Namespace == "" {
		event.InvolvedObject.Kind = "ClusterBaseTemplate"
	}
	if !info.Ready() {
		message := []rune(ready.Message)
		event.Type, event.Reason, event.Message = corev1.EventTypeWarning, ready.Reason, string(message[:min(len(message), longestMessage)])
	}
	events, err := corev1client.NewForConfig(c.config)
	if err == nil {
		_, err = events.Events(event.Namespace).Create(ctx, event, metav1.CreateOptions{})
	}
	if err != nil && ctx.Err() == nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot record an event", "template", info.Name)
	}
}
