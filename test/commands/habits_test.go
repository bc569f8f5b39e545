package commands

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

var listedCommand = regexp.MustCompile(`(?m)^  (\S+) `)

func TestEveryHelpHasExamples(t *testing.T) {
	var visit func(path ...string) int
	visit = func(path ...string) int {
		help := undercoat(t, "", append(path, "--help")...)
		if _, examples, _ := strings.Cut(help.stdout, "\nExamples:\n"); help.status != 0 || !strings.Contains(examples, "undercoat ") {
			t.Errorf("undercoat %s --help has no example", strings.Join(path, " "))
		}
		_, list, _ := strings.Cut(help.stdout, "Available Commands:\n")
		list, _, _ = strings.Cut(list, "\n\n")
		count := 1
		for _, match := range listedCommand.FindAllStringSubmatch(list, -1) {
			count += visit(append(path, match[1])...)
		}
		return count
	}
	if count := visit(); count < 10 {
		t.Errorf("the help lists only %d commands", count)
	}
}

func TestVersionIsPrinted(t *testing.T) {
	check(t, undercoat(t, "", "version").gives(0, "undercoat ", "(go1."))
	check(t, undercoat(t, "", "--version").gives(0, undercoat(t, "", "version").stdout))
}

func TestShellsGetCompletion(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		check(t, undercoat(t, "", "completion", shell).gives(0, "undercoat", "__complete"))
	}
	check(t, undercoat(t, "", "completion", "tcsh").gives(2, "tcsh"))
	check(t, undercoat(t, "", "__complete", "test", "--j").gives(0, "--junit"))
}

func TestTheEditorSchemaTakesInCRDs(t *testing.T) {
	printed := undercoat(t, "", "schema", "../../examples/gvisor-sandbox")
	if printed.status != 0 || !json.Valid([]byte(printed.stdout)) || !strings.Contains(printed.stdout, `"BatchSandbox"`) {
		t.Errorf("exit status %d, and no schema with the custom kind: %s", printed.status, printed.stderr)
	}
}

func TestCheckReportsEveryErrorAtOnce(t *testing.T) {
	file := writeFile(t, "web.yaml", `apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: web}
spec:
  skipContainer: [istio-proxy]
  extends: [builtin.restrictd]
  mode: Audti
  template:
    spec:
      hostNetwork: "yes"
      containers:
      - name: "*"
        resourcs: {}
  overrides:
  - patch:
    - {path: /spec/nodeSelectr/a, value: b}
---
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: child}
spec: {extends: [builtin.restrictd]}
`)
	checked := undercoat(t, "", "check", file)
	check(t, checked.gives(1))
	for _, line := range []string{
		`:5: .*spec.skipContainer: .*skipContainers`,
		`:6: .*spec.extends\[0\]: .*does not exist`,
		`:21: .*spec.extends\[0\]: .*builtin.restricted`,
		`:7: .*spec.mode: .*Audit`,
		`:10: .*spec.template.spec.hostNetwork: `,
		`:13: .*containers\[0\].resourcs: .*resources`,
		`:16: .*spec.overrides\[0\].patch\[0\].*nodeSelector`,
	} {
		if !regexp.MustCompile(`web\.yaml` + line).MatchString(checked.stderr) {
			t.Errorf("no line like %s in:\n%s", line, checked.stderr)
		}
	}
}
