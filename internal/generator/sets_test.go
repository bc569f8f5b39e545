package generator

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseChoice(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"no text is no choice", "", "[] <nil>"},
		{"spaces and empty parts are ignored", " size = large,, url=a=b ", "[{size large} {url a=b}] <nil>"},
		{"a part needs a value", "large", `[] has "large": write key=value, separated by commas`},
		{"a part needs a key", "=large", `[] has "=large": write key=value, separated by commas`},
		{"a key has one value", "a=1,a=2", `[] gives "a" two values: keep one`},
		{"keys have a limit", strings.Repeat("a=1,", 65), "[] is over the limit of 64 keys of 1,024 bytes"},
	} {
		t.Run(c.name, func(t *testing.T) {
			choice, err := ParseChoice(c.text)
			expect(t, fmt.Sprint(choice, err), c.want)
		})
	}
}

func pick(t *testing.T, table *Table, text string) string {
	t.Helper()
	choice, err := ParseChoice(text)
	if err != nil {
		t.Fatal(err)
	}
	set, err := table.Pick(choice)
	if err != nil {
		return err.Error()
	}
	return spell(*set)
}

func TestPickGivesTheSameWithAndWithoutAnIndex(t *testing.T) {
	const small, large, gold = `{"size":"small","cpu":1}`, `{"size":"large","cpu":2}`, `{"size":"large","x":{"a.b":"gold"}}`
	const elements = small + "," + large + "," + gold
	plain := tableIn(t, compile(t, newCompiler(), listOf(elements)), "shop")
	withIndex := tableIn(t, compile(t, newCompiler(), listOf(elements+strings.Repeat(","+small, 20))), "shop")
	expect(t, plain.sets.(*list).index == nil && withIndex.sets.(*list).index.complete, true)
	for _, c := range []struct{ name, choice, want string }{
		{"the first set is the default", "", small},
		{"the first set that fits wins", "size=large", large},
		{"a number is picked by its text", "cpu=2", large},
		{"every key must fit, nested and dotted ones too", "size=large,x.a.b=gold", gold},
		{"a key that no set has is ignored", "other=1,size=large", large},
		{"an unknown value lists the choices", "size=huge", "no parameter set has size=huge: choose one of size=small; size=large"},
		{"an unknown combination lists the combinations", "size=small,cpu=2",
			"no parameter set has size=small, cpu=2: choose one of size=small, cpu=1; size=large, cpu=2; size=large, cpu="},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, pick(t, plain, c.choice), c.want)
			expect(t, pick(t, withIndex, c.choice), c.want)
		})
	}
	expect(t, fmt.Sprint(plain.Keys()), "[cpu size x.a.b]")
}

func TestPickJoinsTheHalvesOfARequestsMatrix(t *testing.T) {
	table := tableIn(t, compile(t, newCompiler(), matrixOf(`{"namespace":{}}`, numbered("a", 30))), "shop")
	expect(t, pick(t, table, "a=7,namespace.name=shop"), `{"namespace":{"name":"shop"},"a":7}`)
	expect(t, pick(t, table, "a=x"), "no parameter set has a=x: choose one of a=0; a=1; a=2; a=3; a=4; a=5; a=6; a=7; a=8; a=9; "+
		"a=10; a=11; a=12; a=13; a=14; a=15; a=16; a=17; a=18; a=19; ...")
}
