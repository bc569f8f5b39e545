package drift

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestEveryOwnerGetsAValidReportNameOfItsOwn(t *testing.T) {
	long, names := strings.Repeat("x-", 200), sets.New[string]()
	for _, owner := range []Owner{
		{Kind: "Pod", Name: "a.b"}, {Kind: "Pod", Name: "a-b"}, {Kind: "Pod-a", Name: "b"}, {Group: "example.com", Kind: "Pod", Name: "a.b"},
		{Kind: "Pod", Name: long + "1"}, {Kind: "Pod", Name: long + "2"}, {Kind: "ClusterRole", Name: "system:Node"}, {Kind: "\x1b", Name: "/../é"},
	} {
		name := PolicyReports{Series: "drift"}.nameFor(owner)
		if faults := validation.NameIsDNSSubdomain(name, false); len(faults) > 0 || names.Has(name) {
			t.Errorf("%q gets the name %s, which is taken or invalid: %v", owner, name, faults)
		}
		names.Insert(name)
	}
	// Another name would leave users' stored reports behind, empty.
	if got := (PolicyReports{Series: "drift"}).nameFor(Owner{Group: "apps", Kind: "Deployment", Name: "cart"}); got != "undercoat-drift-deployment-cart-89bed4ba9677" {
		t.Errorf("the name has changed to %s", got)
	}
}

func TestFindingsBecomeResultsWithoutValues(t *testing.T) {
	missed := func(name, path string) *Finding {
		changes := []*Change{{Path: path, Value: `"s3cret"`, Template: "shop/web"}}
		return &Finding{Kind: "Pod", Names: []string{name}, Verdict: &Verdict{Missed: []string{"web@1"}, Changes: changes}}
	}
	results := resultsOf(&Group{Fix: "restart it", Findings: []*Finding{
		missed("a", "/spec/x"), missed("b", "/spec/\x1b"),
		{Kind: "Pod", Names: []string{"c"}, Verdict: &Verdict{Outdated: []Revision{{Template: "old", Applied: "1"}}, Failure: "s3cret is invalid"}},
		{Kind: "Pod", Names: []string{"d"}, Verdict: &Verdict{Refusal: "no such template"}},
		{Kind: "Pod", Names: []string{"e"}, Verdict: &Verdict{Changes: []*Change{{Path: "/spec/y", Removed: true}}}},
		{Kind: "Pod", Names: []string{"f"}, Verdict: &Verdict{Stopped: []string{"past@1"}, Dropped: []Field{{Path: "/spec/z"}}, Unknown: "s3cret"}},
		{Kind: "Pod", Names: []string{"g"}, Verdict: &Verdict{Audit: "shop/next", Changes: []*Change{{Path: "/spec/a", Value: "s3cret"}}}},
		{Kind: "Pod", Names: []string{"h"}, Verdict: &Verdict{Audit: "strict", Refusal: "no such parameter set"}},
		{Kind: "Pod", Names: []string{"i"}, Verdict: &Verdict{Audit: "reorders"}},
	}})
	var got []string
	for _, r := range results {
		got = append(got, strings.TrimSpace(fmt.Sprintln(r.Result, r.Policy, r.Rule, r.Properties["objects"], r.Properties["fields"])))
	}
	want := []string{
		"error undercoat refused d", "error undercoat not-fixed c",
		"fail old old-revision c", "fail past stopped f drop /spec/z",
		"fail undercoat changed e remove /spec/y", `fail web missed a, b set /spec/\x1b, set /spec/x`,
		"warn reorders would-change i", "warn shop/next would-change g set /spec/a", "warn strict would-refuse h", "warn undercoat unknown f",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if strings.Contains(fmt.Sprint(results), "s3cret") {
		t.Errorf("a value is shown: %v", results)
	}
}

func TestAReportFitsInKubectlsAnnotation(t *testing.T) {
	verdict := &Verdict{Refusal: strings.Repeat("<", 1<<20)}
	for i := range 5000 {
		verdict.Missed = append(verdict.Missed, fmt.Sprintf("t%d@1", i))
	}
	report := PolicyReports{Series: "drift-edit"}.newReport("shop", "r", resultsOf(&Group{Findings: []*Finding{{Kind: "Pod", Names: []string{"p"}, Verdict: verdict}}}))
	text, err := json.Marshal(report)
	if err != nil || len(text) > validation.TotalAnnotationSizeLimitB {
		t.Errorf("the report has %d bytes: %v", len(text), err)
	}
	summary, last := report.Summary, report.Results[len(report.Results)-1]
	if summary.Error != 1 || summary.Warn != 1 || last.Properties["count"] != fmt.Sprint(5000-summary.Fail) {
		t.Errorf("the summary is %+v, and the last result %+v", summary, last)
	}
}
