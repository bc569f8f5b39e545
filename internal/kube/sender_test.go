package kube

import (
	"fmt"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

func TestASenderGivesWhatAsSentDoesForEachVersion(t *testing.T) {
	shape := ShapeOf(schema.Builtin("", "Pod"), "v1")
	pod := jsontree.MustParse(`{"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "app", "image": "app", "ports": [{"containerPort": 80}]}]}}`)
	sender := NewSender()
	for i := range 6 {
		spec := withItem(pod.Get("spec"), "containers", jsontree.MustParse(fmt.Sprintf(`{"name": "c%d", "image": "c:1", "args": [], "ports": [{"containerPort": 8%[1]d}], "resources": {"limits": {"cpu": 0.5}}}`, i)))
		switch i {
		case 2:
			// This changes the defaults of ports that are not edited themselves.
			spec = spec.With("hostNetwork", jsontree.NewBool(true))
		case 4:
			spec = spec.With("containers", spec.Get("containers").WithItems(spec.Get("containers").Items()[1:])).With("dnsPolicy", nil)
		}
		pod = pod.With("spec", spec)
		if got, want := sender.AsSent(pod, shape), AsSent(pod, shape); !jsontree.Equal(got, want) {
			t.Errorf("version %d:\n got %s\nwant %s", i, got, want)
		}
	}
}
