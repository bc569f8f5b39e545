package controller

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
)

const (
	// maxNoteBytes is the longest note that the API server accepts in an event.
	maxNoteBytes = 1024
	eventAction  = "Compile"
	// An edit of a parent can change every BaseTemplate. An event for each would double the writes, and
	// the recorder keeps each in memory for minutes. Past this rate, only the status tells.
	tenantEventsPerSecond = 2
	tenantEventBurst      = 500
)

// recordEvent tells of a new revision, or a change in readiness or mode. The template must be the one that
// the status write returned: the recorder folds events together unless the resourceVersion differs.
func (c *Cluster) recordEvent(template client.Object, change statusChange) {
	info, ready := change.info, readyCondition(change.info)
	was := meta.FindStatusCondition(change.before.Conditions, ready.Type)
	// A status that 0.1.0 wrote has no mode.
	isSwitched := change.before.Mode != "" && change.before.Mode != modeOf(template)
	if was != nil && was.Reason == ready.Reason && change.before.Revision == info.Revision && !isSwitched {
		return
	}
	if info.Namespace != "" && !c.tenantEvents.Allow() {
		return
	}
	if info.Ready() {
		state := "in force"
		if info.Audit {
			state = "in Audit mode, and changes nothing"
		}
		c.recorder.Eventf(template, nil, corev1.EventTypeNormal, "Ready", eventAction, "revision %s is %s", info.Revision, state)
		return
	}
	c.recorder.Eventf(template, nil, corev1.EventTypeWarning, ready.Reason, eventAction, "%s", excerpt.Within(ready.Message, maxNoteBytes))
}
