package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// Only the key that a lookup names is read, and that must never show.
func TestALookupGivesWhatItWouldInTheWholeMap(t *testing.T) {
	object := []byte(`{"apiVersion":"v1","kind":"Pod","metadata":{"labels":{"a/b":"x","key":"a/b","none":null},"managedFields":[{}]},
		"spec":{"hostname":"h","containers":[{"name":"app","image":"app:1"}]}}`)
	outcome := func(expression, option string) string {
		spec := annotating(expression)
		spec["goTemplateOptions"] = []string{option}
		result, err := catalogOf(t, string(computing(spec))).Apply(t.Context(), templates.Request{Object: object, Use: []string{"t"}})
		if err != nil {
			return "refused"
		}
		return jsontree.MustParse(string(result.Object())).At("metadata", "annotations", "out").Text()
	}
	for expression, want := range map[string]string{
		`{{ index .object.metadata.labels "a/b" }}`:                                 "x",
		`{{ index $.object "metadata" "labels" "a/b" }}`:                            "x",
		`{{ index .object.metadata.labels "other" }}`:                               "",
		`{{ index .object.metadata.labels .object.metadata.labels.key }}`:           "x",
		`{{ "a/b" | index .object.metadata "labels" }}`:                             "x",
		`{{ "labels" | index .object.metadata | len }}`:                             "2",
		`{{ (index .object.spec "containers" 0).name }}`:                            "app",
		`{{ index .object.spec.containers "0" }}`:                                   "refused",
		`{{ index .object.spec.containers "a" }}{{ .object.spec.containers.z }}`:    "refused",
		`{{ .object.spec.containers.a }}{{ index .object.spec.containers "z" }}`:    "refused",
		`{{ index .object.spec "hostname" "x" }}`:                                   "refused",
		`{{ index .object.metadata "managedFields" | len }}`:                        "0",
		`{{ index .object.status "phase" }}`:                                        "",
		`{{ get .object.metadata.labels "a/b" }}{{ len .object.metadata.labels }}`:  "x2",
		`{{ hasKey .object.metadata.labels "none" }} {{ hasKey .object "spec" }}`:   "false true",
		`{{ dig "metadata" "labels" "a/b" "spec" .object }}`:                        "x",
		`{{ dig "metadata" "labels" "other" "fallback" .object }}`:                  "fallback",
		`{{ dig "metadata" "labels" "a/b" .object.metadata | len }}`:                "3",
		`{{ .object | dig "metadata" "labels" "a/b" "" }}`:                          "x",
		`{{ .object.metadata | default dict | dig "labels" "a/b" .object.kind }}`:   "x",
		`{{ dig "spec" "hostname" "x" "" .object }}`:                                "refused",
		`{{ $_ := set .object.spec "new" "y" }}{{ index .object.spec "new" }}`:      "y",
		`{{ with .object.metadata }}{{ index .labels "a/b" }}{{ end }}`:             "x",
		`{{ index .object.spec "hostname" }}{{ index .object.metadata "missing" }}`: "h",
	} {
		if got := outcome(expression, "missingkey=zero"); got != want {
			t.Errorf("%s gives %q, want %q", expression, got, want)
		}
		if got, whole := outcome(expression, "missingkey=error"), outcome(`{{ $_ := .object }}`+expression, "missingkey=error"); got != whole {
			t.Errorf("with missingkey=error, %s gives %q, and %q when the whole object is read", expression, got, whole)
		}
	}
}

func applyUnderAStar(t *testing.T, expression string, containers int) (*templates.Result, error) {
	t.Helper()
	template, object := excess{spec: func() tree {
		return tree{"template": tree{"spec": tree{"containers": []any{tree{"name": "*", "workingDir": expression}}}}}
	}, containers: containers - 1}.inputs()
	return catalogOf(t, string(template)).Apply(t.Context(), templates.Request{Object: object, Use: []string{"t"}})
}

func TestManyContainersStayInsideTheBudget(t *testing.T) {
	const containers = 500
	for expression, want := range map[string]string{
		`/{{ len .object.spec.containers }}`:                        fmt.Sprint("/", containers),
		`/{{ (index .object.spec.containers 0).image }}`:            "/app:1",
		`/{{ dig "metadata" "labels" "team" .item.image .object }}`: "/app:1",
	} {
		result, err := applyUnderAStar(t, expression, containers)
		if err != nil {
			t.Errorf("%s: %v", expression, err)
		} else if got := strings.Count(string(result.Object()), `"workingDir":"`+want+`"`); got != containers {
			t.Errorf("%s: %d of %d containers have %s", expression, got, containers, want)
		}
	}
}

func TestTextThatItemsShareCountsForEach(t *testing.T) {
	const expression = `{{ .object.kind | repeat 50000 }}`
	if _, err := applyUnderAStar(t, expression, 2); err != nil {
		t.Error(err)
	}
	if _, err := applyUnderAStar(t, expression, 10); err == nil || !strings.Contains(err.Error(), "1 MiB of text") {
		t.Errorf("got %.300v, want the limit on text", err)
	}
}

func TestLookupsInAHugeMapArePaidFor(t *testing.T) {
	labels := tree{}
	for i := range 30_000 {
		labels[fmt.Sprint("l", i)] = ""
	}
	containers := listOf(1000, func(name string) any { return tree{"name": name, "image": "app:1"} })
	object := jsonOf(tree{"apiVersion": "v1", "kind": "Pod", "metadata": tree{"labels": labels}, "spec": tree{"containers": containers}})
	for _, expression := range []string{`{{ .object.metadata.labels.z }}`, `{{ index .object.metadata.labels "z" }}`} {
		template := computing(tree{"template": tree{"spec": tree{"containers": []any{tree{"name": "*", "workingDir": expression}}}}})
		if err := refusalOf(t.Context(), t, template, object); err == nil || !namesALimit.MatchString(err.Error()) {
			t.Errorf("%s: got %.300v, want a refusal that names a limit", expression, err)
		}
	}
}
