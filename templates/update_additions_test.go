package templates_test

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/update"
)

const (
	termsPointer = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms"
	addsToTerms  = `{op: add, path: "` + termsPointer + `/*/matchExpressions/-", value: {key: pool, operator: DoesNotExist}}`

	podSpecWithAtomicValues = `{containers: [{name: app, image: i, args: [a, b]}], nodeSelector: {os: linux}, tolerations: [{key: own, operator: Exists}],
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
    {matchExpressions: [{key: zone, operator: In, values: [a]}]}, {matchFields: [{key: metadata.name, operator: In, values: [node]}]}]}}}}`
	podWithAtomicValues = `{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {undercoat.dev/template: t}}, spec: ` + podSpecWithAtomicValues + `}`
)

// wantOverrideWarning checks that the only warning is for this path, or that there is none if the path is empty.
func (s *store) wantOverrideWarning(path string) {
	s.t.Helper()
	s.must(s.err)
	if path == "" && s.warnings != "" || path != "" && (!strings.Contains(s.warnings, path) || strings.Count(s.warnings, "has no effect as written") != 1) {
		s.t.Errorf("want a warning for %q, got %q", path, s.warnings)
	}
}

func TestTheSameManifestIsWarnedOnlyOfValuesThatItLoses(t *testing.T) {
	for name, test := range map[string]struct{ patch, warnsOf string }{
		"a requirement in each term": {addsToTerms, ""},
		"a last argument":            {`{op: add, path: /spec/containers/*/args/-, value: c}`, ""},
		"a first argument":           {`{op: add, path: /spec/containers/*/args/0, value: c}`, ""},
		"a last toleration":          {`{op: add, path: /spec/tolerations/-, value: {key: more, operator: Exists}}`, ""},
		"a first toleration":         {`{op: add, path: /spec/tolerations/0, value: {key: more, operator: Exists}}`, ""},
		"a key in an atomic map":     {`{op: add, path: /spec/nodeSelector/pool, value: a}`, ""},

		"a replaced key":             {`{op: add, path: /spec/nodeSelector/os, value: windows}`, "nodeSelector.os"},
		"a removed argument":         {`{op: add, path: /spec/containers/*/args, value: [a]}`, "args"},
		"a longer list without one":  {`{op: add, path: /spec/containers/*/args, value: [a, c, d]}`, "args"},
		"a longer list out of order": {`{op: add, path: /spec/containers/*/args, value: [b, a, c]}`, "args"},
		"a replaced toleration":      {`{op: add, path: /spec/tolerations, value: [{key: other, operator: Exists}]}`, "tolerations"},
		"a replaced value beside an addition": {
			addsToTerms + `, {op: add, path: "` + termsPointer + `/0/matchExpressions/0/values", value: [b]}`, "nodeSelectorTerms[0].matchExpressions"},
	} {
		for client, send := range map[string]func(*store, string){"apply": (*store).apply, "replace": (*store).replace} {
			t.Run(name+" with "+client, func(t *testing.T) {
				s := &store{t: t}
				s.setTemplates("t", `{overrides: [{patch: [`+test.patch+`]}]}`)
				send(s, podWithAtomicValues)
				s.must(s.err)
				created := s.object.Get("spec").String()
				send(s, podWithAtomicValues)
				s.want("spec", created)
				s.wantOverrideWarning(test.warnsOf)
			})
		}
	}
}

func TestASandboxThatGetsItsContainersAgainIsWarnedOnlyOfValuesThatItLoses(t *testing.T) {
	const addsVariable = `{op: add, path: /spec/containers/*/env/-, value: {name: A, value: a}}`
	for name, test := range map[string]struct{ patch, warnsOf string }{
		"a variable":       {addsVariable, ""},
		"a field":          {`{op: add, path: /spec/containers/*/securityContext/privileged, value: false}`, ""},
		"a container":      {`{op: add, path: /spec/containers/-, value: {name: proxy, image: p}}`, ""},
		"a replaced value": {addsVariable + `, {op: add, path: /spec/containers/*/workingDir, value: /other}`, "containers[app].workingDir"},
		"a removed value":  {addsVariable + `, {op: remove, path: /spec/containers/*/workingDir}`, "containers[app].workingDir"},
	} {
		t.Run(name, func(t *testing.T) {
			s, containers := &store{t: t}, []string{"spec", "podTemplate", "spec", "containers"}
			s.setTemplates("t", `{overrides: [{patch: [`+test.patch+`]}]}`)
			s.send(ownedSandbox(kube.Sandboxes[0], "undercoat.dev/template: t"))
			s.must(s.err)
			created := s.object.Get("spec").String()
			// Apply and Helm's patches replace the list, and leave the applied annotation.
			s.send(s.object.WithAt(containers, jsontree.MustParse(`[{"name": "app", "image": "i", "workingDir": "/own"}]`)).String())
			s.want("spec", created)
			s.wantOverrideWarning(test.warnsOf)
		})
	}
}

func TestAnEditThatRemovesWhatAnOverrideAddedIsWarned(t *testing.T) {
	for _, test := range []struct{ patch, edit, warnsOf string }{
		{`{op: add, path: /metadata/labels/team, value: a}`, `{metadata: {labels: {team: null}}}`, "labels.team"},
		{`{op: add, path: /spec/nodeSelector/pool, value: a}`, `{spec: {nodeSelector: {pool: null}}}`, "nodeSelector.pool"},
		{`{op: add, path: /spec/containers/*/command, value: [run]}`, `{spec: {containers: [{name: app, image: i, args: [a, b]}]}}`, "command"},
	} {
		s := &store{t: t}
		s.setTemplates("t", `{overrides: [{patch: [`+test.patch+`]}]}`)
		s.apply(podWithAtomicValues)
		s.edit(test.edit)
		s.wantOverrideWarning(test.warnsOf)
	}
}

// The record is no warning. Without it, the author's shorter list would look like an edit once the override is gone.
func TestAnAdditionToAListThatCannotChangeIsRecorded(t *testing.T) {
	s := &store{t: t}
	s.setTemplates("t", `{overrides: [{patch: [{op: add, path: /spec/containers/*/args/-, value: c}]}]}`)
	s.apply(podWithAtomicValues)
	if s.object.At(update.OverriddenPath...) == nil {
		t.Error("the addition was not recorded")
	}
	s.setTemplates("t", `{}`)
	s.apply(podWithAtomicValues)
	s.want("spec containers 0 args", "[a, b, c]")
}
