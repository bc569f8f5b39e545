package kyverno

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// world gives a value to each thing that a selection can test. A label that it lacks is absent.
type world map[form]map[string]string

func (w world) holds(s selection) bool {
	switch s.form {
	case allForm:
		return !slices.ContainsFunc(s.parts, func(part selection) bool { return !w.holds(part) })
	case anyForm:
		return slices.ContainsFunc(s.parts, w.holds)
	}
	value, has := w[s.form][s.key]
	return (has && (len(s.values) == 0 || matchesAny(s.values, value))) != s.negated
}

// randomSelection returns a selection as the constructors simplify it, and whether the formula as drawn holds.
func randomSelection(random *rand.Rand, w world, depth int) (selection, bool) {
	if depth == 0 {
		test := selection{form: []form{nameForm, labelForm, namespaceLabelForm}[random.IntN(3)]}
		test.values = [][]string{{"a"}, {"b"}, {"a", "c"}, nil}[random.IntN(4)]
		if test.form != nameForm {
			test.key = []string{"x", "y"}[random.IntN(2)]
		}
		return test, w.holds(test)
	}
	a, first := randomSelection(random, w, random.IntN(depth))
	b, second := randomSelection(random, w, depth-1)
	switch random.IntN(3) {
	case 0:
		return allOf(a, b), first && second
	case 1:
		return anyOf(a, b), first || second
	}
	return not(b), !second
}

func TestSimplifyingAndSplittingKeepWhatIsSelected(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(keys ...string) map[string]string {
		values := map[string]string{}
		for _, key := range keys {
			if value := []string{"a", "b", "c", ""}[random.IntN(4)]; value != "" || key == "" {
				values[key] = value
			}
		}
		return values
	}
	for range 5000 {
		w := world{nameForm: draw(""), labelForm: draw("x", "y"), namespaceLabelForm: draw("x", "y")}
		s, want := randomSelection(random, w, 4)
		holding := slices.DeleteFunc(s.cases(), func(c selection) bool { return !w.holds(c) })
		if w.holds(s) != want || (len(holding) == 1) != want || len(holding) > 1 {
			t.Fatalf("%+v in %v: want %v, got %v, and %d cases hold", s, w, want, w.holds(s), len(holding))
		}
		if other, holds := randomSelection(random, w, 2); want && holds && s.excludes(other) {
			t.Fatalf("%+v and %+v both hold in %v, but are said to exclude each other", s, other, w)
		}
	}
}

func TestTheFieldsThatCELReads(t *testing.T) {
	for expression, want := range map[string][]field{
		`object.metadata.?labels[?"a"].orValue("") == "b"`:         {{"metadata", "labels", "a"}},
		`"a" in object.metadata.labels && has(object.spec.os)`:     {{"metadata", "labels", "a"}, {"spec", "os", extent}},
		`object.spec.containers.exists(c, c.image == "a")`:         {{"spec", "containers", "image"}},
		`object.spec.volumes.map(v, v.name).exists(n, n == "a")`:   {{"spec", "volumes", "name"}},
		`size(object.spec.?volumes.orValue([])) > 0`:               {{"spec", "volumes", extent}},
		`item.name == oldObject.metadata.name && request.dryRun`:   {{"spec", "containers", "name"}},
		`object.metadata.labels.exists(key, key.startsWith("a/"))`: {{"metadata", "labels"}},
		`not CEL (`: {nil},
	} {
		if diff := cmp.Diff(want, readsOfCEL(expression, field{"spec", "containers"})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", expression, diff)
		}
	}
}

func TestTheFieldsThatAGoTemplateReads(t *testing.T) {
	for text, want := range map[string][]field{
		`{{ .item.image | lower }} {{ .params.a }}`:                      {{"spec", "containers", "image"}},
		`{{ index .object.metadata.labels "a/b" | default "c" }}`:        {{"metadata", "labels", "a/b"}},
		`{{ dig "limits" "cpu" "none" .item.resources }}`:                {{"spec", "containers", "resources", "limits", "cpu"}},
		`{{ range $v := .object.spec.volumes }}{{ $v.name }}{{ end }}`:   {{"spec", "volumes", extent}, {"spec", "volumes", "name"}},
		`{{ with .object.spec.os }}{{ .name }}{{ end }}{{ .item.name }}`: {{"spec", "os", extent}, {"spec", "os", "name"}, {"spec", "containers", "name"}},
		`{{ toJson $.object.metadata }}`:                                 {{"metadata"}},
	} {
		if diff := cmp.Diff(want, readsOfGoTemplate(text, field{"spec", "containers"})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}

func TestAWriteInsideItemsLeavesTheLengthOfAList(t *testing.T) {
	for pointer, want := range map[string]bool{"/spec/volumes/[name=a/b]/secret": false, "/spec/volumes/-": true, "/spec": true, "/spec/os": false} {
		if got := (field{"spec", "volumes", extent}).overlaps(fieldOfPointer(pointer)); got != want {
			t.Errorf("%s: got %v", pointer, got)
		}
	}
}
