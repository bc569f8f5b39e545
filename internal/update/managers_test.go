package update_test

import (
	"testing"

	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/update"
)

func TestOwnersStayWhenTheTemplatesUndoAWholeWrite(t *testing.T) {
	for _, test := range []struct {
		name, operation, gives string
		keepsStored            bool
	}{
		{"the write is undone", "Update", `hostname: forced`, true},
		{"a change remains", "Update", `hostname: other`, false},
		{"server-side apply asks to own more", "Apply", `hostname: forced`, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			stored := owned(t, pod(t, `hostname: forced`), test.operation, ``)
			write := owned(t, pod(t, `hostname: own`), test.operation, `"f:hostname": {}`)
			want := write
			if test.keepsStored {
				want = stored
			}
			result := update.KeepManagers(stored, write, given(t, write, test.gives), kubetest.Shape(t, "Pod"))
			kubetest.WantTree(t, result.At("metadata", "managedFields"), want.At("metadata", "managedFields"))
		})
	}
}
