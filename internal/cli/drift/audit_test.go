package drift

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// auditedCatalog compiles a policy for Pods from each spec, named a, b and so on.
func auditedCatalog(t *testing.T, specs ...string) *templates.Catalog {
	t.Helper()
	var documents strings.Builder
	for i, spec := range specs {
		documents.WriteString("---\n{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: " + string(rune('a'+i)) + "}, spec: {match: {}, " + spec + "}}\n")
	}
	source, err := templates.Parse("p.yaml", []byte(documents.String()))
	check(t, err)
	compiler, err := templates.NewCompiler(templates.Options{})
	check(t, err)
	return compiler.Compile(templates.Contents{Sources: []*templates.Source{source}})
}

func auditOnePod(t *testing.T, options Options) (*Report, string) {
	t.Helper()
	s := newScan(options, &owners{})
	check(t, s.audit(t.Context(), jsontree.MustParse(
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web","namespace":"shop"},"spec":{"containers":[{"name":"app","image":"app:1"}]}}`)))
	report := s.findings.report(false)
	var text strings.Builder
	check(t, report.WriteText(&text))
	return report, text.String()
}

const failsOnEveryPod = `overrides: [{patch: [{path: /spec/containers/4/tty, value: true}]}]`

func TestAnAuditHasAFindingForEachTemplateAndHidesEnvValues(t *testing.T) {
	report, text := auditOnePod(t, Options{Catalog: auditedCatalog(t,
		`mode: Audit, template: {spec: {initContainers: [{name: new, image: i, env: [{name: KEY, value: s3cret}]}]}}`,
		`mode: Audit, `+failsOnEveryPod,
		`template: {spec: {hostname: h}}`)})
	for _, want := range []string{"Pod shop/web\n  Pod web\n    audit a\n", "set /spec/initContainers/0/env/0/value: (hidden)\n",
		"set /spec/initContainers/0/image: \"i\"\n", "audit b\n    would be refused: "} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if report.Found != 1 || strings.Contains(text, "hostname") || strings.Contains(text, "cure") {
		t.Errorf("%d objects are found:\n%s", report.Found, text)
	}
}

func TestAnAuditKeepsTheTemplatesOfAJointTrialApart(t *testing.T) {
	var specs []string
	for _, name := range "abcdefghijkl" {
		specs = append(specs, `mode: Audit, template: {metadata: {labels: {of-`+string(name)+`: v}}}`)
	}
	report, text := auditOnePod(t, Options{Catalog: auditedCatalog(t, specs...)})
	if len(report.Groups[0].Findings) != len(specs) {
		t.Fatal(text)
	}
	for _, finding := range report.Groups[0].Findings {
		if len(finding.Changes) != 1 || finding.Changes[0].Path != "/metadata/labels/of-"+finding.Audit {
			t.Fatal(text)
		}
	}
}

func TestAnAuditedFileIsComparedWithTheTemplateThatItReplaces(t *testing.T) {
	_, text := auditOnePod(t, Options{
		Baseline: auditedCatalog(t, `template: {spec: {hostname: h, subdomain: s, nodeSelector: {pool: a}}}`),
		Catalog:  auditedCatalog(t, `mode: Audit, template: {spec: {hostname: h, subdomain: other}}`),
	})
	if want := "audit a\n    remove /spec/nodeSelector/pool\n    set /spec/subdomain: \"other\"\n\n"; !strings.HasSuffix(text, want) {
		t.Errorf("got:\n%s", text)
	}
}

func TestAnAuditCountsTheObjectsThatItCannotTry(t *testing.T) {
	report, text := auditOnePod(t, Options{Catalog: auditedCatalog(t, failsOnEveryPod, `mode: Audit, template: {spec: {hostname: h}}`)})
	if report.Untried != 1 || report.Found != 0 || report.UntriedText() != "Pod shop/web" {
		t.Errorf("%d are untried (%s) and %d found:\n%s", report.Untried, report.UntriedText(), report.Found, text)
	}
}
