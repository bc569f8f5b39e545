package drift

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	reports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

const resultPass, resultFail, resultWarn, resultError reports.Result = "pass", "fail", "warn", "error"

const (
	// maxResultBytes bounds the JSON of one report's results. etcd would take ten times as much, but
	// kubectl apply copies the report into an annotation, and annotations are limited to 256 KiB.
	maxResultBytes = 128 << 10
	// longestText bounds a message or a property, and longestPart a name or a path in one.
	longestText, longestPart = 2000, 253
)

// rule is a way in which objects fall short of a template.
type rule struct {
	name     string
	result   reports.Result
	severity reports.ResultSeverity
}

var (
	refusedRule  = rule{"refused", resultError, "high"}
	notFixedRule = rule{"not-fixed", resultError, "medium"}
	missedRule   = rule{"missed", resultFail, "medium"}
	stoppedRule  = rule{"stopped", resultFail, "low"}
	changedRule  = rule{"changed", resultFail, "medium"}
	outdatedRule = rule{"old-revision", resultFail, "low"}
	unknownRule  = rule{"unknown", resultWarn, "low"}
	// A template in Audit mode is not in force, so an object does not fail it.
	wouldChangeRule = rule{"would-change", resultWarn, "low"}
	wouldRefuseRule = rule{"would-refuse", resultWarn, "high"}
	// leftOutRule stands for the results that a report has no room for.
	leftOutRule = rule{"left-out", resultWarn, "info"}
)

// violation is what one rule says of one template, for any number of objects.
type violation struct {
	rule              rule
	template, message string
}

// affected is the objects beneath one owner that share a violation, and the fields concerned.
type affected struct {
	count   int
	objects []string
	fields  sets.Set[string]
}

// violationsOf returns a finding's violations, with the fields that belong to each. No message names an
// object: dashboards tell results apart by their messages, and would announce each new Pod as a new result.
func violationsOf(f *Finding) map[violation][]string {
	violations := map[violation][]string{}
	// byName goes by a template's name alone, as the applied annotation does.
	byName := map[string]violation{}
	subject := f.Kind
	if f.NextPod {
		// The message stays the same when the workload is scaled to zero and back.
		subject = kube.Pod.Kind
	}
	add := func(rule rule, template, format string, args ...any) violation {
		v := violation{rule, cmp.Or(template, reportSource), subject + " " + fmt.Sprintf(format, args...)}
		violations[v] = nil
		return v
	}
	// addField gives a field to its template's violation. A removal has no template, so it goes to the only one there is.
	addField := func(template, field string) {
		name := template[strings.LastIndex(template, "/")+1:]
		if name == "" && len(byName) == 1 {
			name = slices.Collect(maps.Keys(byName))[0]
		}
		v, isKnown := byName[name]
		if !isKnown {
			v = add(changedRule, name, "differs from what admission would make of it now")
			byName[name] = v
		}
		violations[v] = append(violations[v], field)
	}

	switch {
	case f.Audit != "" && f.Refusal != "":
		add(wouldRefuseRule, f.Audit, "would be refused if %s left Audit mode: %s", f.Audit, f.Refusal)
	case f.Audit != "":
		byName[path.Base(f.Audit)] = add(wouldChangeRule, f.Audit, "would be changed if %s left Audit mode", f.Audit)
	case f.Refusal != "":
		add(refusedRule, "", "could not be created again: %s", f.Refusal)
	}
	for _, entry := range f.Missed {
		byName[nameOf(entry)] = add(missedRule, nameOf(entry), "missed %s", entry)
	}
	for _, entry := range f.Stopped {
		byName[nameOf(entry)] = add(stoppedRule, nameOf(entry), "no longer gets %s", entry)
	}
	for _, old := range f.Outdated {
		message := fmt.Sprintf("has the old revision %s@%s", old.Template, old.Applied)
		if old.Applied == v1alpha1.PartialRevision {
			message = "has only part of " + old.Template
		}
		byName[old.Template] = add(outdatedRule, old.Template, "%s, now %s", message, cmp.Or(old.Current, "gone"))
	}
	for _, change := range f.Changes {
		verb := "set "
		if change.Removed {
			verb = "remove "
		}
		addField(cmp.Or(f.Audit, change.Template), verb+change.Path)
	}
	for _, field := range f.Dropped {
		addField("", "drop "+field.String())
	}
	for _, field := range f.Unexplained {
		addField("", "unexplained "+field.String())
	}
	// The reasons for these two can be the API server's, which may quote a value.
	if f.Unknown != "" {
		add(unknownRule, "", "may differ in more than is listed: undercoat drift says why")
	}
	if f.Failure != "" {
		add(notFixedRule, "", "could not be patched: undercoat drift --fix --dry-run says why")
	}
	return violations
}

// resultsOf returns a result for each violation beneath an owner, errors first. Reports are passed on
// to chats and logs, so they have the paths of changes and never a value.
func resultsOf(group *Group) []reports.ReportResult {
	all := map[violation]*affected{}
	for _, finding := range group.Findings {
		for v, fields := range violationsOf(finding) {
			if all[v] == nil {
				all[v] = &affected{fields: sets.New[string]()}
			}
			all[v].add(finding.Names, fields)
		}
	}
	violations := slices.SortedFunc(maps.Keys(all), func(a, b violation) int {
		return cmp.Or(cmp.Compare(a.rule.result, b.rule.result), cmp.Compare(a.template, b.template), cmp.Compare(a.message, b.message))
	})
	var results []reports.ReportResult
	size := 0
	for i, v := range violations {
		result := v.result(all[v].properties(group.Fix))
		text, _ := json.Marshal(result) // No field can fail.
		if size += len(text); size > maxResultBytes {
			rest := violation{leftOutRule, reportSource, "The report has no room for more results: undercoat drift -o json lists them all."}
			return append(results, rest.result(map[string]string{"count": strconv.Itoa(len(violations) - i)}))
		}
		results = append(results, result)
	}
	return results
}

func (v violation) result(properties map[string]string) reports.ReportResult {
	return reports.ReportResult{
		Policy: shownText(v.template, longestPart), Rule: v.rule.name, Result: v.rule.result, Severity: v.rule.severity,
		Scored: v.rule.result != resultWarn, Description: shownText(v.message, longestText), Properties: properties,
	}
}

func (a *affected) add(names, fields []string) {
	a.count += len(names)
	a.objects = append(a.objects, names[:min(len(names), mostNames-len(a.objects))]...)
	a.fields.Insert(fields...)
}

func (a *affected) properties(cure string) map[string]string {
	properties := map[string]string{"count": strconv.Itoa(a.count), "objects": listSome(a.objects, a.count)}
	if fields := sets.List(a.fields); len(fields) > 0 {
		properties["fields"] = listSome(fields[:min(len(fields), mostChanges)], len(fields))
	}
	// A command that is cut short might do something else.
	if cure != "" && len(cure) <= longestText {
		properties["cure"] = cure
	}
	return properties
}

// listSome joins the first few of a number of texts.
func listSome(first []string, total int) string {
	var parts []string
	for _, text := range first {
		parts = append(parts, shownText(text, longestPart))
	}
	text := strings.Join(parts, ", ")
	if more := total - len(first); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
