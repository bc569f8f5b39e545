package controller

import (
	"errors"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/internal/chartconfig"
)

var (
	firstValue    = specs{"guard": "{match: {}}"}.value()
	secondValue   = specs{"guard": "{match: {}, extends: [builtin.restricted]}"}.value()
	orphanedValue = specs{"guard": "{match: {}, extends: [builtin.restrictd]}"}.value()
	invalidValue  = specs{"guard": "{match: {}, extnds: []}"}.value()
)

// chartWith returns the state of a replica that has one value in force, or none if it is nil, and is offered another.
func chartWith(t *testing.T, inForce, offered chartconfig.Value) *chartTemplates {
	chart := &chartTemplates{cluster: &Cluster{catalogJob: &job{}}, catalogs: newEmptyCatalogs(t), loaded: make(chan struct{})}
	if inForce != nil {
		chart.inForce.Store(parseChart(inForce, nil))
	}
	chart.offered = parseChart(offered, nil)
	return chart
}

func TestWhichValueOfTheChartAReplicaTakes(t *testing.T) {
	for _, test := range []struct {
		name                          string
		inForce, saved, offered, want chartconfig.Value
		rejection                     string
	}{
		{name: "a good value", inForce: firstValue, offered: secondValue, want: secondValue},
		{name: "a value without templates", inForce: firstValue, offered: chartconfig.Value{}, want: chartconfig.Value{}},
		{name: "a running replica keeps its own", inForce: firstValue, offered: invalidValue, want: firstValue, rejection: "extnds"},
		{name: "a new replica takes the saved one", saved: firstValue, offered: invalidValue, want: firstValue, rejection: "extnds"},
		{name: "a new replica protects the saved policies", saved: firstValue, offered: orphanedValue, want: firstValue, rejection: "switch off"},
		{name: "a replica that missed a good value catches up", inForce: firstValue, saved: secondValue, offered: invalidValue, want: secondValue, rejection: "extnds"},
		{name: "a late event takes no replica backwards", inForce: secondValue, saved: firstValue, offered: secondValue, want: secondValue},
		{name: "an old replica keeps its policy when a newer image saves one that it cannot use", inForce: firstValue, saved: orphanedValue, offered: orphanedValue, want: firstValue, rejection: "switch off"},
		{name: "after a rollback the newer image's saved value is passed over", saved: invalidValue, offered: firstValue, want: firstValue},
		{name: "a first value may wait for a parent", offered: orphanedValue, want: orphanedValue},
		{name: "a bad first value leaves none", offered: invalidValue, rejection: "extnds"},
	} {
		t.Run(test.name, func(t *testing.T) {
			chart := chartWith(t, test.inForce, test.offered)
			var saved *chartVersion
			if test.saved != nil {
				saved = parseChart(test.saved, nil)
			}
			rejection, err := chart.takeBest(t.Context(), saved)
			if err != nil {
				t.Fatal(err)
			}
			checkMentions(t, "rejection", rejection, test.rejection)
			if got := chart.inForce.Load(); (got == nil) != (test.want == nil) || (got != nil && !got.holds(test.want)) {
				t.Errorf("in force is %v, want %v", got, test.want)
			}
		})
	}
}

func TestWhatReplicasRecordOfTheChartsValue(t *testing.T) {
	lastGood := chartconfig.LastGood{ConfigMap: &corev1.ConfigMap{}}
	bad := errors.New("bad")
	// The steps build on each other. Before the first, a tool has emptied the ConfigMap.
	for _, step := range []struct {
		name                    string
		inForce, offered, saved chartconfig.Value
		rejection               error
		writes, isRejected      bool
	}{
		{name: "the value in force is saved again", inForce: firstValue, offered: invalidValue, rejection: bad, saved: firstValue, writes: true, isRejected: true},
		{name: "another wording of the reason is not written", inForce: firstValue, offered: invalidValue, rejection: errors.New("worse"), saved: firstValue, isRejected: true},
		{name: "a newer image takes the value", inForce: invalidValue, offered: invalidValue, saved: invalidValue, writes: true},
		{name: "an old replica does not undo that", inForce: firstValue, offered: invalidValue, rejection: bad, saved: invalidValue},
		{name: "a rejection leaves the saved value alone", inForce: firstValue, offered: orphanedValue, rejection: bad, saved: invalidValue, writes: true, isRejected: true},
	} {
		wrote := chartWith(t, step.inForce, step.offered).record(lastGood, step.rejection)
		saved, isSaved := lastGood.Saved()
		_, isRejected := lastGood.Rejection(step.offered)
		if wrote != step.writes || isRejected != step.isRejected || !isSaved || !maps.Equal(saved, step.saved) {
			t.Errorf("%s: wrote %t, and the ConfigMap has %v with %v", step.name, wrote, saved, lastGood.Annotations)
		}
	}
}
