package generator

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// maker makes up generators from so few keys and values that they often meet.
type maker struct{ *rand.Rand }

func (m maker) oneOf(texts ...string) string { return texts[m.IntN(len(texts))] }

func (m maker) key() string {
	return m.oneOf("a", "b", "c", "d", "e", "f", "k", "m.a", "m.b", "m.c", "l.0", "namespace.name")
}

func (m maker) list(hasParams bool) string {
	keys := []string{m.oneOf("a", "b", "c", "d", "e", "f"), m.oneOf("k", "m", "m", "m.a", "l", "g")}
	computes := hasParams && m.IntN(3) == 0
	elements := make([]string, []int{0, 1, 1, 2, 3, 3, 5, 20}[m.IntN(8)])
	for i := range elements {
		var members []string
		for _, key := range keys[:1+m.IntN(2)] {
			value := m.oneOf(`1`, `"1"`, `2`, `3`, fmt.Sprint(i), `null`)
			if computes {
				value = m.oneOf(value, `"{{ .params.`+m.oneOf("a", "b", "z")+` }}"`, `"{{ .`+m.oneOf("cluster", "cluster", "namespace")+`.name }}"`)
			}
			if key == "m" && m.IntN(8) > 0 {
				value = `{"` + m.oneOf("a", "b", "c") + `":` + value + `}`
			} else if key == "l" {
				value = `[` + value + `]`
			}
			members = append(members, `"`+key+`":`+value)
		}
		elements[i] = "{" + strings.Join(members, ",") + "}"
	}
	return listOf(strings.Join(elements, ","))
}

func (m maker) generator(depth int, hasParams bool) string {
	var written string
	switch kind := m.IntN(10); {
	case kind == 0:
		written = `{"namespace":{}}`
	case kind < 3 || depth == 0:
		written = m.list(hasParams)
	case kind < 8:
		written = matrixOf(m.generator(depth-1, hasParams), m.generator(depth-1, true))
	default:
		written = `{"merge":{"mergeKeys":["` + m.oneOf("a", "b", "k") + `"],"generators":[` +
			m.generator(depth-1, hasParams) + "," + m.generator(depth-1, hasParams) + "," + m.list(hasParams) + `]}}`
	}
	extra := m.oneOf("", "", "", "", `,"template":{}`, `,"selector":{"matchExpressions":[{"key":"`+m.key()+`","operator":"NotIn","values":["1","{{ .params.a }}"]}]}`)
	return strings.TrimSuffix(written, "}") + extra + "}"
}

func (m maker) generators() string {
	return m.generator(3, false) + m.oneOf("", ","+m.generator(1, false))
}

func (m maker) choice() string {
	var parts []string
	for range m.IntN(4) {
		parts = append(parts, m.key()+"="+m.oneOf("1", "2", "3", "17", "shop", "east"))
	}
	return strings.Join(parts, ",")
}

// fitting is what a choice means, worked out on sets that have all been made.
func fitting(sets []Set, choice Choice) []Set {
	fit := slices.Clone(sets)
	for _, pair := range choice {
		lookup := func(set Set) (string, bool) {
			return lookupIn(&list{values: []*jsontree.Node{set.Values}}, 0)(pair.Key)
		}
		isKnown := slices.ContainsFunc(sets, func(set Set) bool {
			_, found := lookup(set)
			return found
		})
		fit = slices.DeleteFunc(fit, func(set Set) bool {
			value, _ := lookup(set)
			return isKnown && value != pair.Value
		})
	}
	return fit
}

func TestAChoiceFindsWhatLookingAtEverySetWould(t *testing.T) {
	m, picked := maker{rand.New(rand.NewPCG(1, 2))}, 0
	for range 1500 {
		written := m.generators()
		g, problems := newCompiler().Compile(jsontree.MustParse("[" + written + "]"))
		table, err := g.Table(compute.NewBudget(t.Context(), compute.MaxSteps), inNamespace("shop"))
		if len(problems) > 0 || err != nil || table.Len() > 500 {
			continue
		}
		var sets []Set
		for i := range table.Len() {
			sets = append(sets, table.sets.at(i))
		}
		for range 10 {
			choice, _ := ParseChoice(m.choice())
			got, err := table.Pick(choice)
			want := fitting(sets, choice)
			if (err == nil) != (len(want) > 0) || err == nil && spell(*got) != spell(want[0]) {
				t.Fatalf("%s\nwith %v gives %v, %v, and these fit: %s", written, choice, got, err, spell(want...))
			}
			if len(want) > 0 && len(want) < len(sets) {
				picked++
			}
		}
	}
	if picked < 300 {
		t.Errorf("only %d choices picked a set and passed over another", picked)
	}
}

func TestAMatrixIsNotMultipliedOut(t *testing.T) {
	hundreds := matrixOf(numbered("a", 100), numbered("b", 100))
	for _, c := range []struct {
		name, written, choice, want string
		mostKiB                     int
	}{
		{"two lists", hundreds, "b=98,a=99", `{"a":99,"b":98}`, 8},
		{"nested", matrixOf(matrixOf(numbered("a", 10), numbered("b", 10)), matrixOf(numbered("c", 10), numbered("d", 10))), "d=9,a=8", `{"a":8,"b":0,"c":0,"d":9}`, 8},
		{"sides that share a map", matrixOf(listOf(`{"m":{"x":1}}`), matrixOf(hundreds, listOf(`{"m":{"y":2}}`))), "b=1,m.y=2", `{"m":{"x":1,"y":2},"a":0,"b":1}`, 8},
		{"merged", `{"merge":{"mergeKeys":["b"],"generators":[` + hundreds + "," + listOf(`{"b":7,"c":"x"}`) + `]}}`, "c=x,a=5", `{"a":5,"b":7,"c":"x"}`, 128},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := compile(t, newCompiler(), c.written)
			table := tableIn(t, g, "shop")
			expect(t, table.Len(), 10_000)
			expect(t, pick(t, table, c.choice), c.want)
			if g.Size > c.mostKiB<<10 {
				t.Errorf("the sets take %d bytes", g.Size)
			}
		})
	}
}

func TestASideThatReadsNothingOfTheOtherRunsOnce(t *testing.T) {
	const namespace = `{"namespace":{}}`
	thousand := numbered("a", 1000)
	for _, c := range []struct {
		name, written string
		// reads is how often a request reads an input.
		reads int
	}{
		{"the namespace second", matrixOf(thousand, namespace), 1},
		{"the namespace first", matrixOf(namespace, thousand), 1},
		{"a value from the request", matrixOf(thousand, listOf(`{"b":"{{ .namespace.name }}"}`)), 1},
		{"a value from the cluster is computed with the template", matrixOf(namespace, listOf(`{"b":"{{ .cluster.name }}"}`)), 1},
		{"a nested matrix that reads its own rows is too", matrixOf(namespace, matrixOf(thousand, listOf(`{"b":"{{ .params.a }}{{ .cluster.name }}"}`))), 1},
		{"a value from an outer row", matrixOf(numbered("o", 2), matrixOf(thousand, listOf(`{"b":"{{ .params.o }}{{ .namespace.name }}"}`))), 2},
		{"a value from its own row runs for each", matrixOf(thousand, listOf(`{"b":"{{ .params.a }}{{ .namespace.name }}"}`)), 1000},
	} {
		t.Run(c.name, func(t *testing.T) {
			reads, inputs := 0, inNamespace("shop")
			_, err := compile(t, newCompiler(), c.written).Table(compute.NewBudget(t.Context(), compute.MaxSteps), compute.Scope{Other: func(root string) (*jsontree.Node, error) {
				reads++
				return inputs.Other(root)
			}})
			expect(t, err, nil)
			expect(t, reads, c.reads)
		})
	}
}

func TestComputedSetsStopAtTheSizeLimit(t *testing.T) {
	c := newCompiler()
	c.MaxSize = 100 << 10
	g, problems := c.Compile(jsontree.MustParse("[" + matrixOf(numbered("a", 100), listOf(strings.Repeat(`{"b":"{{ .params.a }}"},`, 99)+"{}")) + "]"))
	if len(problems) != 1 || problems[0].Message != errTooLarge.Error() || g.Size > 2*c.MaxSize {
		t.Errorf("the sets take %d bytes, with the problems %v", g.Size, problems)
	}
}

func BenchmarkPick(b *testing.B) {
	const namespace = `{"namespace":{}}`
	hundreds := matrixOf(numbered("a", 100), numbered("b", 100))
	for _, c := range []struct{ name, written, choice string }{
		{"list", numbered("a", 1000), "a=999"},
		{"matrix", hundreds, "a=99,b=99"},
		{"merged matrix", `{"merge":{"mergeKeys":["a"],"generators":[` + hundreds + "," + listOf(`{"a":99,"c":1}`) + `]}}`, "c=1,b=99"},
		{"namespace first", matrixOf(namespace, numbered("a", 1000)), "a=999"},
		{"namespace second", matrixOf(numbered("a", 1000), namespace), "a=999"},
	} {
		b.Run(c.name, func(b *testing.B) {
			g, _ := newCompiler().Compile(jsontree.MustParse("[" + c.written + "]"))
			choice, _ := ParseChoice(c.choice)
			metadata := jsontree.MustParse(`{"name":"shop"}`)
			scope := compute.Scope{Other: func(string) (*jsontree.Node, error) { return metadata, nil }}
			for b.Loop() {
				table, err := g.Table(compute.NewBudget(b.Context(), compute.MaxSteps), scope)
				if err == nil {
					_, err = table.Pick(choice)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
