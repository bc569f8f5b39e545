package override

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

// settle applies entries, each given as its operations, three times. The second time sees who wrote
// each value, as the engine's inner loop does. The third does not, like a second request.
func settle(t *testing.T, entries []string, container, want string) {
	t.Helper()
	compiled, problems := compile(t, `[{patch: [`+strings.Join(entries, `]}, {patch: [`)+`]}]`)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	inPod := func(fields string) *jsontree.Node {
		return kubetest.Tree(t, `{spec: {containers: [{name: app, `+fields+`}, {name: skipped}]}}`)
	}
	object := inPod(container)
	for round := range 3 {
		if round == 2 {
			object = jsontree.Freeze(object)
		}
		session := &Session{Room: jsontree.MaxGrowth}
		for _, entry := range compiled {
			var err error
			if object, err = entry.Apply(object, kubetest.Shape(t, "Pod"), nil, session); err != nil {
				t.Fatal(err)
			}
		}
		kubetest.WantTree(t, object, inPod(want))
	}
}

// adding returns operations that add each value at one path beneath the containers.
func adding(path string, values ...string) string {
	var operations string
	for _, value := range values {
		operations += `{op: add, path: "/spec/containers/` + path + `", value: ` + value + `}, `
	}
	return operations
}

func TestAnEntrysWordsAreOneRun(t *testing.T) {
	retries := adding("*/args/-", "--retries", `"3"`)
	removing := func(word string) string { return `{op: remove, path: "/spec/containers/*/args/[=` + word + `]"}, ` }
	for _, c := range []struct {
		name            string
		entries         []string
		container, want string
	}{
		{"a value that another flag has", []string{retries}, `args: [--workers, "3"]`, `args: [--workers, "3", --retries, "3"]`},
		{"the flag with another value", []string{retries}, `args: [--retries, "5"]`, `args: [--retries, "5", --retries, "3"]`},
		{"the whole run in the middle", []string{retries}, `args: [a, --retries, "3", b]`, `args: [a, --retries, "3", b]`},
		{"the words apart", []string{retries}, `args: [--retries, a, "3"]`, `args: [--retries, a, "3", --retries, "3"]`},
		{"a word twice in a new list", []string{adding("*/args/-", "-e", "a", "-e", "b")}, `tty: true`, `tty: true, args: [-e, a, -e, b]`},
		{"each entry has its own run", []string{retries, adding("*/args/-", "--wait", `"3"`), adding("*/args/-", "-v")},
			`args: [-v]`, `args: [-v, --retries, "3", --wait, "3"]`},
		{"two paths to one list", []string{adding("*/args/-", "--retries") + adding("[name=app]/args/-", `"3"`) + adding("[name=other]/args/-", "x")},
			`args: ["3"]`, `args: ["3", --retries, "3"]`},
		{"two lists in turn", []string{adding("0/args/-", "a") + adding("0/command/-", "a") + adding("0/args/-", "b") + adding("0/command/-", "c")},
			`args: [b], command: [a, c]`, `args: [b, a, b], command: [a, c]`},
		{"positions that follow each other", []string{adding("*/args/0", "--retries") + adding("*/args/1", `"3"`) + adding("*/args/-", "z")},
			`args: [--workers, "3"]`, `args: [--retries, "3", --workers, "3", z]`},
		{"a probe's command", []string{adding("0/livenessProbe/exec/command/-", "-t", `"3"`)},
			`livenessProbe: {exec: {command: [ping, "3"]}}`, `livenessProbe: {exec: {command: [ping, "3", -t, "3"]}}`},
		{"the entry first removes one of its words", []string{removing("--retries") + retries}, `args: [--retries, a]`, `args: [a, --retries, "3"]`},
		{"a later entry removes some of the words", []string{adding("*/args/-", "-a", "--debug", "-c", "-d"), removing("--debug") + removing("-d")},
			`args: [x]`, `args: [x, -a, -c]`},
		{"any other list takes its items one by one", []string{adding("0/securityContext/capabilities/drop/-", "A", "B")},
			`securityContext: {capabilities: {drop: [B]}}`, `securityContext: {capabilities: {drop: [B, A]}}`},
	} {
		t.Run(c.name, func(t *testing.T) { settle(t, c.entries, c.container, c.want) })
	}
}

func TestAVariableThatRefersToItselfExtendsTheExistingOne(t *testing.T) {
	const own, plain, other = `{name: X, value: own}`, `{name: X, value: plain}`, `{name: B, value: b}`
	const more, most, escaped = `{name: X, value: "$(X) more"}`, `{name: X, value: "most $(X)"}`, `{name: X, value: "$$(X)"}`
	env := func(entries ...string) string { return `env: [` + strings.Join(entries, ", ") + `]` }
	for _, c := range []struct {
		name            string
		entries         []string
		container, want string
	}{
		{"at the end", []string{adding("*/env/-", more)}, env(own, other), env(own, other, more)},
		{"never before the entry", []string{adding("*/env/0", more)}, env(other, own, other), env(other, own, more, other)},
		{"with no entry", []string{adding("*/env/-", more)}, env(other), env(other, more)},
		{"after the author's own extension", []string{adding("*/env/-", more)}, env(own, most), env(own, most, more)},
		{"again where a later entry hides it", []string{adding("*/env/-", more)}, env(more, own), env(more, own, more)},
		{"twice", []string{adding("*/env/-", more), adding("*/env/-", most)}, env(own), env(own, more, most)},
		{"after an override that sets it", []string{adding("*/env/-", plain, more)}, env(own), env(plain, more)},
		{"after an override of its value", []string{`{path: "/spec/containers/*/env/[name=X]/value", value: plain}`, adding("*/env/-", more)}, env(own), env(plain, more)},
		{"before an override that sets it", []string{adding("*/env/-", more, plain)}, env(own), env(plain)},
		{"an escaped reference is text", []string{adding("*/env/-", escaped)}, env(own), env(escaped)},
		{"through its name", []string{`{path: "/spec/containers/*/env/[name=X]/value", value: "$(X) more"}`}, env(own, most, other), env(own, most, more, other)},
		{"through a name that is absent", []string{`{path: "/spec/containers/*/env/[name=X]", value: ` + more + `}`}, env(other), env(other)},
	} {
		t.Run(c.name, func(t *testing.T) { settle(t, c.entries, c.container, c.want) })
	}
}
