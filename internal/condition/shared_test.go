package condition

import (
	"runtime"
	"testing"
	"time"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

func TestEqualConditionsShareAProgramUntilNoneIsLeft(t *testing.T) {
	const text = "object.kind == 'Shared'"
	set, problems := Compile([]v1alpha1.Condition{{Name: "a", Expression: text}, {Name: "b", Expression: text}, {Name: "c", Expression: "true"}})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	if set[0].program != set[1].program || set[0].program == set[2].program || set[1].name != "b" {
		t.Errorf("the conditions are %v", set)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		runtime.GC()
		if _, isKept := programs.Load(programKey{text: text}); !isKept {
			return
		}
	}
	t.Error("the program outlives its conditions")
}
