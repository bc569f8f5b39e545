package patch

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

var errUnsettled = errors.New("it computes a value from a field that it changes, so a second pass would change the result again: add a precondition that its own result fails")

// checkSettles runs the edits twice on made-up objects, and fails if the second run gives another result.
// Only an edit that reads what the rule writes can do that.
func (c *converter) checkSettles(batches []batch) error {
	var all []edit
	for _, b := range batches {
		all = append(all, b.edits...)
	}
	isWritten := func(reads [][]string) bool {
		return slices.ContainsFunc(all, func(e edit) bool { return e.writesAny(reads) })
	}
	if !slices.ContainsFunc(all, func(e edit) bool { return e.verb != fill && isWritten(e.valueReads()) }) {
		return nil
	}
	t := trial{root: c.root}
	for _, b := range batches {
		var steps []trialStep
		for _, e := range b.edits {
			if b.asText {
				// Its code needs the whole templateText to run.
				if e.verb != fill && isWritten(e.valueReads()) && !isWritten(allOf(slices.Concat(b.guards, e.guards)...).reads) {
					return errUnsettled
				}
				continue
			}
			// A guard that the rule cannot change holds the second time as it did the first.
			changing := slices.DeleteFunc(slices.Concat(b.guards, c.guardsWithAbsence(e)), func(g guard) bool { return g.goErr != nil || !isWritten(g.reads) })
			steps = append(steps, t.stepOf(e, allOf(changing...)))
		}
		t.batches = append(t.batches, steps)
	}
	for offset := range len(t.samples()) {
		for _, stride := range []int{0, 1} {
			if once := t.run(t.object(offset, stride)); !jsontree.Equal(once, t.run(once)) {
				return errUnsettled
			}
		}
	}
	return nil
}

// trial is a rough model of the rule, in which each list has one item.
type trial struct {
	root    path
	batches [][]trialStep
	// reads are the fields to make up, and literals the texts that the code compares them with.
	reads    [][]string
	literals []string
}

type trialStep struct {
	edit edit
	// holds prints something if the edit's guards hold. values print its scalar, or each of its variables.
	holds  *compute.Partial
	values []*compute.Partial
}

var plainLiteral = regexp.MustCompile(`"([\w./:@-]{1,60})"`)

func (t *trial) stepOf(e edit, g guard) trialStep {
	compile := func(code string) *compute.Partial {
		for _, literal := range plainLiteral.FindAllStringSubmatch(code, 8) {
			t.literals = appendNew(t.literals, literal[1])
		}
		// The importer's check of the whole template reports code that does not compile.
		compiled, _ := new(compute.Compiler).CompilePartial(jsontree.NewString(`{{ "" }}`+code), kube.TextShape(), func([]string) string { return "" })
		return compiled
	}
	s := trialStep{edit: e, holds: compile("yes")}
	if !g.alwaysHolds() {
		s.holds = compile(g.code.Setup + "{{ if " + g.code.Pipeline + " }}yes{{ end }}")
	}
	for _, variable := range e.value.variables() {
		if code, err := variable.Template(); err == nil {
			s.values = append(s.values, compile(code))
		}
	}
	t.reads = slices.Concat(t.reads, e.valueReads(), g.reads, [][]string{e.path.keys()}[:min(1, len(s.values))])
	return s
}

func (t *trial) samples() []string {
	const most = 12
	samples := []string{"app", "app:1", "team/app:latest", "docker.io/team/app:1.2", "a.example.com", "Some Text"}
	for _, literal := range t.literals[:min(len(t.literals), most)] {
		samples = append(samples, literal, "a"+literal, literal+"a", literal+"/team/app:1")
	}
	return samples
}

// object makes up the fields that are read. With a stride, neighbouring fields get different values.
func (t *trial) object(offset, stride int) *jsontree.Node {
	object, samples := jsontree.NewObject(), t.samples()
	for i, keys := range t.reads {
		at := t.root
		for _, key := range keys {
			if key == kube.Star || isIndex(key) {
				at = at.item(step{kind: everyItem})
			} else {
				at = at.field(key)
			}
		}
		pick := offset + i*stride
		switch kind := at.schemaType(); {
		case kind == schema.Integer || kind == schema.Number || kind == schema.Any && offset%2 == 1:
			object = withField(object, keys, jsontree.NewInt([]int64{1, 3, 60, 100000}[pick%4]))
		case kind == schema.Quantity:
			object = withField(object, keys, jsontree.NewString([]string{"100m", "2", "64Mi", "512Gi"}[pick%4]))
		case kind == schema.String || kind == schema.Any && len(keys) > 0:
			object = withField(object, keys, jsontree.NewString(samples[pick%len(samples)]))
		}
	}
	return object
}

func (t *trial) run(object *jsontree.Node) *jsontree.Node {
	for _, steps := range t.batches {
		before := jsontree.Freeze(object)
		for _, s := range steps {
			keys := s.edit.path.keys()
			session := &compute.Session{Budget: compute.NewBudget(context.Background(), compute.MaxSteps)}
			evaluation := compute.Evaluation{Session: session, Scope: compute.Scope{
				Object: before, Item: fieldAt(before, keys[:s.edit.path.innermostItem()]),
				Other: func(string) (*jsontree.Node, error) { return jsontree.NewObject(), nil },
			}}
			if s.holds == nil || evaluation.Value(s.holds) == nil {
				continue
			}
			var printed []*jsontree.Node
			for _, code := range s.values {
				if result := evaluation.Value(code); result != nil {
					printed = append(printed, result)
				}
			}
			object = s.apply(object, printed)
		}
	}
	return object
}

func (s trialStep) apply(object *jsontree.Node, printed []*jsontree.Node) *jsontree.Node {
	keys := s.edit.path.keys()
	switch {
	case s.edit.verb == remove:
		return withField(object, keys, nil)
	case s.edit.addsItem() || !s.edit.value.isLeaf():
		if len(printed) == 0 {
			return object
		}
		// Only whether it changes matters, so what is computed for it is kept beside the object's fields.
		return object.With(s.edit.path.String()+" "+s.edit.value.get("name").text(), jsontree.NewArray(printed...))
	case s.edit.value.scalar != nil:
		return withField(object, keys, s.edit.value.scalar)
	case len(printed) == 0:
		return object
	}
	if converted, err := s.edit.path.shape().Convert(printed[0].Text()); err == nil {
		return withField(object, keys, converted)
	}
	return object
}

func fieldAt(node *jsontree.Node, keys []string) *jsontree.Node {
	for _, key := range keys {
		if items := node.Items(); len(items) > 0 {
			node = items[0]
		} else {
			node = node.Get(key)
		}
	}
	return node
}

func withField(node *jsontree.Node, keys []string, value *jsontree.Node) *jsontree.Node {
	if len(keys) == 0 {
		return value
	}
	inner := withField(fieldAt(node, keys[:1]), keys[1:], value)
	switch {
	case keys[0] != kube.Star && !isIndex(keys[0]):
		if node.Kind() != jsontree.Object {
			node = jsontree.NewObject()
		}
		return node.With(keys[0], inner)
	case inner == nil:
		return jsontree.NewArray()
	}
	return jsontree.NewArray(inner)
}
