package compute

import (
	"errors"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

func builtinShape(kind string) kube.Shape { return kube.ShapeOf(schema.Builtin("", kind), "v1") }

func dotted(path []string) string { return strings.Join(path, ".") }

// compileJSON stamps the value with an origin, as a template's values are.
func compileJSON(t *testing.T, c *Compiler, written string, shape kube.Shape) *Partial {
	t.Helper()
	origin := &jsontree.Origin{Template: "test"}
	value := jsontree.Stamp(jsontree.MustParse(written), func([]string) *jsontree.Origin { return origin })
	p, problems := c.CompilePartial(value, shape, dotted)
	if len(problems) > 0 {
		t.Fatalf("%s does not compile: %v", written, problems)
	}
	return p
}

func compileString(t *testing.T, c *Compiler, text string) *Partial {
	t.Helper()
	return compileJSON(t, c, jsontree.NewString(text).String(), kube.TextShape())
}

func compileText(t *testing.T, c *Compiler, text string, shape kube.Shape) *Text {
	t.Helper()
	expression, err := c.Compile(text)
	if err != nil {
		t.Fatalf("%s does not compile: %v", text, err)
	}
	return &Text{Expression: expression, Shape: shape, Field: "text", Check: func(*jsontree.Node, func(string) bool) error { return nil }}
}

func newSession(t *testing.T) *Session { return &Session{Budget: NewBudget(t.Context(), MaxSteps)} }

func round(session *Session, object string) *Evaluation {
	return &Evaluation{Session: session, Scope: Scope{Object: jsontree.MustParse(object)}}
}

// outcome spells a result for comparison: the error if there is one, or else the JSON.
func outcome(e *Evaluation, value *jsontree.Node) string {
	if fault, ok := errors.AsType[*Fault](e.Err); ok {
		kind := "error"
		if IsFinal(fault) {
			kind = "final error"
		}
		if fault.Field != "" {
			kind += " at " + fault.Field
		}
		return kind + ": " + fault.Err.Error()
	}
	if value == nil {
		return "nothing"
	}
	return value.String()
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}
