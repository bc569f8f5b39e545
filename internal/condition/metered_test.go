package condition

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

var meteredPod = jsontree.MustParse(`{"metadata": {"labels": {"app": "web", "tier": "a-b"}, "annotations": {"long": "` + strings.Repeat("a", 20_000) + `"}},
	"spec": {"priority": 3, "containers": [{"name": "b", "args": ["x", "y"], "env": [` + strings.Repeat(`{"name": "E"},`, 499) + `{"name": "LAST"}]}, {"name": "a"}]}}`)

// outcomeOf returns the problems, or else the verdict and the error, with what was spent.
func outcomeOf(tb testing.TB, compile func([]v1alpha1.Condition) (Set, []schema.Problem), text string) (outcome string, spent uint64) {
	set, problems := compile([]v1alpha1.Condition{{Name: "c", Expression: text}})
	if problems != nil {
		return fmt.Sprint(problems), 0
	}
	request := func() *jsontree.Node { return jsontree.MustParse(`{"userInfo": {"groups": ["dev"]}}`) }
	verdict, err := set.Evaluate(tb.Context(), NewInput(meteredPod, nil, request), &spent, TenantCostLimit)
	verdict.SecondRuns = 0 // The API server does not run a metered condition.
	return fmt.Sprint(verdict, err), spent
}

func TestAMeteredConditionSaysWhatThePlainOneDoes(t *testing.T) {
	for _, text := range []string{
		`object.spec.containers.exists(c, has(c.env) && c.env.exists(e, e.name == 'LAST'))`,
		`object.spec.containers.map(c, c.name).sort() == ['a', 'b']`,
		`object.spec.containers.sortBy(c, c.name)[0].name != 'a'`,
		`object.spec.containers.filter(c, has(c.args)).map(c, c.args).flatten().join('-') == 'x-y'`,
		`object.metadata.labels.all(k, v, k != v) && 'app' in object.metadata.labels`,
		`object.metadata.labels.transformMap(k, v, v.replace('-', '')).tier in ['ab', 'c']`,
		`object.metadata.?labels.optMap(l, l.size()) == optional.of(2)`,
		`sets.contains(request.userInfo.groups, ['dev']) && [1, 1].distinct().sum() == 1`,
		`object.spec.priority == 3.0 && object != oldObject && oldObject == null`,
		`'%s'.format([object.metadata.labels.app]).indexOf('e') == 1`,
		`object.metadata.annotations.long.contains('b')`,
		`object.metadata.annotations.long.matches('^a+$') && matches(object.metadata.labels.app, object.metadata.labels.app + '$')`,
		`object.metadata.labels.all(k, v, v.indexOf(v.find(v.charAt(0))) == 0 && v.findAll('[a-z]', 1).size() == 1)`,
		`object.spec.containers[0].args.lastIndexOf(object.spec.containers[0].args[1]) == 1`,
		`object.metadata.labels.app.matches(object.metadata.labels.tier + '(')`,
		`object.metadata.labels.app.matches(object.spec.missing)`,
		`object.metadata.labels[object.metadata.labels.app].size() > 0`,
		`(has(object.spec.priority) ? object.metadata : object.spec).?labels[?'app'].orValue(object.spec.missing) < 'x'`,
		`quantity('1e3').isLessThan(quantity('2Ei')) && !isQuantity(object.metadata.labels.app)`,
		`object.spec.missing == 1 || true`,
		`object.spec.missing.all(x, x == 1)`,
		`object.spec.priority.all(x, x == 1)`,
		`object.spec.containers[0].missing in ['a']`,
		`object.spec.hostNetwork`, `request.missing == 1`, `namespaceObject == null`, `1 +`, `'a'.matches('(')`,
	} {
		plain, _ := outcomeOf(t, Compile, text)
		if e := (expression{text: text, gives: cel.BoolType}); strings.HasPrefix(plain, "{") && meteredProgram(e) == nil {
			t.Errorf("%s\nwould run without meters", text)
		}
		if metered, spent := outcomeOf(t, CompileMetered, text); metered != plain || spent > TenantCostLimit/20 {
			t.Errorf("%s\ngives %s at a cost of %d, want %s", text, metered, spent, plain)
		}
	}
}

func TestATenantAndTheClusterNeverShareAProgram(t *testing.T) {
	conditions := []v1alpha1.Condition{{Name: "c", Expression: `lists.range(10).all(x, x >= 0)`}}
	plain, _ := Compile(conditions)
	if metered, _ := CompileMetered(conditions); metered[0].program == plain[0].program {
		t.Error("equal texts got one program")
	}
}

// costlyConditions each stay inside CEL's own limit, or are charged only when it is too late.
func costlyConditions() map[string]string {
	hundred := func(item string) string { return "[" + strings.Repeat(item+",", 99) + item + "]" }
	return map[string]string{
		"a long loop":               `lists.range(100000).all(x, x >= 0)`,
		"a loop that costs CEL 0":   `lists.range(20000).exists_one(x, false)`,
		"nested loops":              `lists.range(300).all(x, lists.range(300).all(y, y >= 0))`,
		"nested long loops":         `lists.range(2500).all(x, lists.range(60).exists_one(y, false) || true)`,
		"a deep comparison":         "[" + hundred("1") + "]" + strings.Repeat(".map(a, "+hundred("a")+")", 5) + ".all(a, a == a)",
		"a doubled list":            "[[1]]" + strings.Repeat(".map(a, a + a)", 40) + ".all(a, !(2 in a))",
		"loops in a long loop":      `lists.range(3500).all(x, lists.range(9).all(y, y >= 0))`,
		"a doubled string":          "[dyn('a')]" + strings.Repeat(".map(a, dyn(a + a))", 26) + ".size() > 0",
		"the size of a long string": `lists.range(1000).all(x, object.metadata.annotations.long.size() > 0)`,
		"a repeated pattern":        `object.metadata.annotations.long.matches('a{1000}b')`,
		"a computed pattern":        `object.metadata.annotations.long.matches('a{1000}' + object.metadata.labels.app)`,
		"all matches":               `object.metadata.annotations.long.findAll('a*b|a').size() > 0`,
		"a substring":               `[object.metadata.annotations.long].all(a, (a + a).indexOf(a + 'b') < 0)`,
		"a huge quantity":           `quantity('1e3000000').isGreaterThan(quantity('1'))`,
		"distinct":                  `lists.range(100000).distinct().size() > 0`,
		"a replacement":             `object.metadata.annotations.long.replace('', object.metadata.annotations.long) != ''`,
	}
}

func TestACostlyConditionRunsIntoTheTenantsLimit(t *testing.T) {
	for name, text := range costlyConditions() {
		if outcome, spent := outcomeOf(t, CompileMetered, text); spent <= TenantCostLimit {
			t.Errorf("%s gives %s at a cost of only %d", name, outcome, spent)
		}
	}
}

func BenchmarkCostlyTenantCondition(b *testing.B) {
	for name, text := range costlyConditions() {
		b.Run(name, func(b *testing.B) {
			set, _ := CompileMetered([]v1alpha1.Condition{{Name: "c", Expression: text}})
			for b.Loop() {
				_, _ = set.Evaluate(b.Context(), NewInput(meteredPod, nil, nil), new(uint64), TenantCostLimit)
			}
		})
	}
}
