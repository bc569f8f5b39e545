package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/printable"
)

// hostile clears a terminal, turns the direction of writing and starts a line of its own.
const hostile = "a\x1b[2J\u009b\x7f\u202e\r\nFORGED"

func TestNoCommandLetsTextSteerTheTerminalOrForgeALine(t *testing.T) {
	t.Chdir(t.TempDir())
	// In double quotes, YAML reads these escapes. The last character is one that it also takes as it is.
	text := `"` + printable.Line(hostile) + "\u2066\""
	fill := func(format string) string { return strings.ReplaceAll(format, "TEXT", text) }
	object := `{apiVersion: v1, kind: Pod, metadata: {name: TEXT, annotations: {own: TEXT, TEXT: 1}}, spec: {hostNetwork: true, containers: [{name: TEXT, image: a}]}}`
	for name, format := range map[string]string{
		"pod.yaml":     object,
		"refused.yaml": `{apiVersion: v1, kind: TEXT, metadata: {name: TEXT, annotations: {undercoat.dev/template: TEXT}}}`,
		"list.yaml":    `{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: [` + object + `]}`,
		"good.yaml": templateHead + `metadata: {name: good}
spec: {match: {}, template: {metadata: {annotations: {given: TEXT}}, spec: {containers: [{name: "*", ports: [{containerPort: 80, hostPort: 81}]}]}}}`,
		"bad.yaml": templateHead + "metadata: {name: bad}\nspec: {template: {spec: {TEXT: 1}}, overrides: [{patch: [{path: TEXT}]}]}",
		"cases/case.yaml": `{apiVersion: undercoat.dev/v1alpha1, kind: TemplateTest, metadata: {name: TEXT},
  spec: {input: ` + object + `, expect: {contains: {TEXT: TEXT}}}}`,
	} {
		if err := os.MkdirAll("cases", 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(fill(format)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	run := func(args string) (stdout, all string) {
		var out, errs strings.Builder
		Run(t.Context(), strings.Fields(args), strings.NewReader(""), &out, &errs)
		return out.String(), out.String() + errs.String()
	}
	for _, args := range []string{
		"render pod.yaml", "render -t good.yaml pod.yaml", "render -t good.yaml -o json pod.yaml", "render -t good.yaml -o patch pod.yaml",
		"render -t good.yaml -o diff pod.yaml", "render -t good.yaml list.yaml", "render refused.yaml", "render -t bad.yaml pod.yaml",
		"explain -t good.yaml pod.yaml", "explain -t good.yaml -o json pod.yaml", "explain refused.yaml", "check bad.yaml", "test -t good.yaml cases",
	} {
		_, all := run(args)
		forges := strings.Contains(strings.ReplaceAll(all, " ", ""), "\nFORGED")
		if !strings.Contains(all, "FORGED") || forges || strings.ContainsAny(all, "\x1b\u009b\x7f\u202e\u2066\r") {
			t.Errorf("%s prints %q", args, all)
		}
	}

	for _, args := range []string{"render -t good.yaml pod.yaml", "render -t good.yaml -o json pod.yaml", "explain -t good.yaml pod.yaml"} {
		stdout, _ := run(args)
		var decoded struct {
			Metadata struct{ Annotations map[string]json.RawMessage }
		}
		if err := yaml.Unmarshal([]byte(stdout), &decoded); err != nil {
			t.Fatalf("%s: %v", args, err)
		}
		want, _ := json.Marshal(hostile + "\u2066")
		if got := decoded.Metadata.Annotations; fmt.Sprintf("%s %s", got["own"], got["given"]) != fmt.Sprintf("%s %s", want, want) {
			t.Errorf("%s decodes to %q, want %q", args, got, want)
		}
	}
}
