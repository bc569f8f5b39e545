package draft

import (
	"strings"
	"testing"
	"text/template"

	"github.com/google/cel-go/cel"
)

var awkwardTexts = []string{"", "plain", "{", "{{", "{{{", "a{{ .object }}b", "}}", `"`, `\`, "{{/*", "\n\t\x00\x7f", "é\u00a0\u2028\U0001F600\U000E0001", "`"}

func printed(t *testing.T, code string) string {
	t.Helper()
	parsed, err := template.New("").Parse(code)
	if err != nil {
		t.Fatalf("%s: %v", code, err)
	}
	var out strings.Builder
	if err := parsed.Execute(&out, nil); err != nil {
		t.Fatalf("%s: %v", code, err)
	}
	return out.String()
}

func TestAGoTemplatePrintsQuotedAndLiteralText(t *testing.T) {
	for _, text := range awkwardTexts {
		if got := printed(t, Literal(text)+"{{ "+Quote(text)+" }}"); got != text+text {
			t.Errorf("%q twice came out as %q", text, got)
		}
	}
}

func TestCELReadsQuotedText(t *testing.T) {
	env, err := cel.NewEnv()
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range awkwardTexts {
		parsed, issues := env.Compile(Quote(text))
		if issues.Err() != nil {
			t.Fatalf("%q: %v", text, issues.Err())
		}
		if got := parsed.NativeRep().Expr().AsLiteral().Value(); got != text {
			t.Errorf("%q came out as %q", text, got)
		}
	}
}
