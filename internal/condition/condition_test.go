package condition

import (
	"fmt"
	"testing"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func TestCompileSaysWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ name, expression, want string }{
		{"a bare field has no known type", `object.spec.hostNetwork`, "must give a boolean: compare the field, as in object.spec.hostNetwork == true"},
		{"a number is no boolean", `1 + 1`, "must evaluate to bool but got int"},
		{"a list of fields is no boolean", `[object.spec]`, "must evaluate to bool but got list(dyn)"},
		{"the expression's own text does not pick the message", `missing == "but got dyn"`,
			"compilation failed: ERROR: <input>:1:1: undeclared reference to 'missing' (in container '')"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, problems := Compile([]v1alpha1.Condition{{Name: "c", Expression: c.expression}})
			if len(problems) != 1 || problems[0].Message != c.want {
				t.Errorf("got %v, want %s", problems, c.want)
			}
		})
	}
}

func TestEvaluateSaysWhichConditionWasFalse(t *testing.T) {
	const failing = "object.missing == 1"
	for _, c := range []struct {
		name        string
		expressions []string
		want        Verdict
		fails       bool
	}{
		{"no conditions hold", nil, Verdict{Holds: true, False: -1}, false},
		{"true conditions hold", []string{"true", "true"}, Verdict{Holds: true, False: -1}, false},
		{"the first false condition decides", []string{"true", "false", "false"}, Verdict{False: 1}, false},
		{"a false condition wins over an error", []string{failing, "false"}, Verdict{False: 1}, false},
		{"an error counts if none is false", []string{failing, "true"}, Verdict{False: -1}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			var conditions []v1alpha1.Condition
			for i, expression := range c.expressions {
				conditions = append(conditions, v1alpha1.Condition{Name: fmt.Sprint("c", i), Expression: expression})
			}
			set, problems := Compile(conditions)
			if len(problems) > 0 {
				t.Fatal(problems)
			}
			got, err := set.Evaluate(t.Context(), NewInput(jsontree.MustParse(`{}`), nil, nil), new(uint64), RegisteredCostLimit)
			if got.Holds != c.want.Holds || got.False != c.want.False || (err != nil) != c.fails {
				t.Errorf("got %+v and error %v, want %+v and an error: %v", got, err, c.want, c.fails)
			}
		})
	}
}
