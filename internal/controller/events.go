package controller

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// maxNoteBytes is the longest note that the API server accepts in an event.
	maxNoteBytes = 1024
	eventAction  = "Compile"
)

// recordEvent tells of a new revision or a change in readiness. The template must be the one that
// the status write returned: the recorder folds events together unless the resourceVersion differs.
func (c *Cluster) recordEvent(template client.Object, info templates.Info, ready metav1.Condition) {
	if info.Ready() {
		c.recorder.Eventf(template, nil, corev1.EventTypeNormal, "Ready", eventAction, "revision %s is in force", info.Revision)
		return
	}
	c.recorder.Eventf(template, nil, corev1.EventTypeWarning, ready.Reason, eventAction, "%s", excerpt.Within(ready.Message, maxNoteBytes))
}
