package controller

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

func TestTheReadyEventSaysWhetherATemplateIsInForce(t *testing.T) {
	const inForce, inAudit = "Normal Ready revision r1 is in force", "Normal Ready revision r1 is in Audit mode, and changes nothing"
	for name, test := range map[string]struct {
		revisionBefore string
		before, now    v1alpha1.Mode
		want           string
	}{
		"an edit":                   {"r0", v1alpha1.ModeApply, v1alpha1.ModeApply, inForce},
		"an edit in Audit mode":     {"r0", v1alpha1.ModeAudit, v1alpha1.ModeAudit, inAudit},
		"a switch to Apply":         {"r1", v1alpha1.ModeAudit, v1alpha1.ModeApply, inForce},
		"a switch to Audit":         {"r1", v1alpha1.ModeApply, v1alpha1.ModeAudit, inAudit},
		"no change":                 {"r1", v1alpha1.ModeAudit, v1alpha1.ModeAudit, ""},
		"a status that had no mode": {"r1", "", v1alpha1.ModeAudit, ""},
	} {
		t.Run(name, func(t *testing.T) {
			template := &v1alpha1.ClusterBaseTemplate{}
			template.Spec.Mode = test.now
			info := templates.Info{Revision: "r1", Audit: test.now == v1alpha1.ModeAudit}
			before := v1alpha1.TemplateStatus{Revision: test.revisionBefore, Mode: test.before, Conditions: []metav1.Condition{readyCondition(info)}}
			recorder := events.NewFakeRecorder(1)
			(&Cluster{recorder: recorder}).recordEvent(template, statusChange{info: info, before: before})
			close(recorder.Events)
			if got := <-recorder.Events; got != test.want {
				t.Errorf("the event is %q, want %q", got, test.want)
			}
		})
	}
}
