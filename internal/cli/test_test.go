package cli

import (
	"encoding/xml"
	"os"
	"strings"
	"testing"
)

const (
	caseHead = `apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
spec:
  input: {apiVersion: v1, kind: Pod, metadata: {name: shop}, spec: {containers: [{name: a, image: x}, {name: b, image: z}]}}
`
	goldTemplate = templateHead + `metadata: {name: gold}
spec:
  match: {namespaceSelector: {matchLabels: {tier: gold}}}
  template: {spec: {subdomain: gold}}
---
` + templateHead + `metadata: {name: trial}
spec: {mode: Audit, template: {spec: {subdomain: trial}}}
`
)

func saveCases(t *testing.T, text string) {
	t.Helper()
	enterFolder(t)
	for name, content := range map[string]string{"templates/test.yaml": text, "templates/gold.yaml": goldTemplate} {
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func readBack(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func expectRun(t *testing.T, args string, status int, words ...string) {
	t.Helper()
	exit, stdout, stderr := execute(t, args, "")
	if exit != status {
		t.Errorf("%s: exit status %d, want %d", args, exit, status)
	}
	expectTexts(t, args, stdout+stderr, words)
}

func TestCasesPassAndFail(t *testing.T) {
	for _, test := range []struct{ name, spec, failure string }{
		{"a part of the result", "use: [web]; expect: {contains: {spec: {hostname: web, subdomain: null, containers: [{name: b}]}}}", ""},
		{"a wrong value", "use: [web]; expect: {contains: {spec: {hostname: db}}}", "-   hostname: db\n    +   hostname: web"},
		{"a field that should be absent", "use: [web]; expect: {contains: {spec: {hostname: null}}}", "+   hostname: web"},
		{"a field that is missing", "expect: {contains: {spec: {hostname: web}}}", "-   hostname: web"},
		{"a wrong value in a named item", "expect: {contains: {spec: {containers: [{name: b, image: x}]}}}", "+     image: z"},
		{"items out of order", "expect: {contains: {spec: {containers: [{name: b}, {name: a}]}}}", "differs"},
		{"a whole result that lacks fields", "expect: {result: {kind: Pod}}", "+ apiVersion: v1"},
		{"the case's cluster", "use: [web]; cluster: {name: prod-eu, labels: {env: prod, tier: gold}}; expect: {contains: {spec: {nodeSelector: {region: eu, pool: gold}}}}", ""},
		{"the case's namespace", "use: [team]; namespace: {name: a, labels: {tier: gold}}; expect: {contains: {spec: {hostname: team, subdomain: gold}}}", ""},
		{"a bystander", "expect: {unchanged: true}", ""},
		{"the case's own templates", "templates: [../policy.yaml]; expect: {unchanged: true}", "+   subdomain: all"},
		{"a broken template", "templates: [../broken.yaml]; expect: {unchanged: true}", "broken.yaml:7"},
		{"an expected refusal", "use: [wbe]; expect: {refusal: does not exist}", ""},
		{"another refusal", "use: [wbe]; expect: {refusal: too large}", "the refusal lacks"},
		{"a missing refusal", "expect: {refusal: too large}", "is admitted"},
		{"an unexpected refusal", "use: [wbe]; expect: {unchanged: true}", "is refused"},
		{"an expected warning", "use: [trial]; expect: {warnings: [trial]}", ""},
		{"an unexpected warning", "use: [trial]; expect: {unchanged: true}", "expect.warnings lacks"},
		{"a missing warning", "expect: {warnings: [trial]}", "no warning holds"},
		{"no expectation", "use: [web]", "expects nothing"},
		{"a misspelt field", "expect: {contians: {}}", "test.yaml:5: spec.expect.contians"},
	} {
		t.Run(test.name, func(t *testing.T) {
			saveCases(t, caseHead+"  "+strings.ReplaceAll(test.spec, "; ", "\n  ")+"\n")
			if test.failure == "" {
				expectRun(t, "test templates", 0, "1 passed, 0 failed")
			} else {
				expectRun(t, "test templates", 1, "FAIL", test.failure)
			}
		})
	}
}

func TestUpdateRewritesOnlyExpectations(t *testing.T) {
	const first, between = "# first\n" + caseHead + "  use:\n  - web   # kept\n", "\n  # also kept\n  use: [trial]\n"
	for name, newline := range map[string]string{"LF": "\n", "CRLF": "\r\n"} {
		t.Run(name, func(t *testing.T) {
			saved := func(text string) string { return strings.ReplaceAll(text, "\n", newline) }
			saveCases(t, saved(first+"---\n"+caseHead+"  expect:\n    result:\n      kind: Old\n"+between))
			expectRun(t, "test --update templates", 0, "2 updated")
			expectTexts(t, "the file", readBack(t, "templates/test.yaml"), texts(saved(first), "hostname: web", "warnings:", saved(between)))
			expectRun(t, "test --update templates", 0, "2 passed, 0 failed, 0 updated")
		})
	}
}

func TestUpdateLeavesAStatedIntentFailing(t *testing.T) {
	const text = caseHead + "  expect:\n    contains: {kind: Job}\n    result: {}\n"
	saveCases(t, text)
	expectRun(t, "test --update templates", 1, "expect.contains differs")
	if got := readBack(t, "templates/test.yaml"); got != text {
		t.Errorf("the file became:\n%s", got)
	}
}

func TestJUnitReportsEachCase(t *testing.T) {
	saveCases(t, caseHead+"  expect: {unchanged: true}\n---\n"+caseHead+"  expect: {refusal: <&>}\n")
	expectRun(t, "test --junit out/report.xml templates", 1, "1 passed, 1 failed")
	var report struct {
		Tests    int      `xml:"tests,attr"`
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	err := xml.Unmarshal([]byte(readBack(t, "out/report.xml")), &report)
	if err != nil || report.Tests != 2 || len(report.Failures) != 1 || !strings.Contains(report.Failures[0], "<&>") {
		t.Errorf("the report is %+v, %v", report, err)
	}
}

func TestCasesAreNoTemplatesAndNoCaseIsNoSuccess(t *testing.T) {
	saveCases(t, caseHead)
	expectRun(t, "check templates", 0, "4 templates are valid")
	expectRun(t, "test pods", 1, "no cases found")
}
