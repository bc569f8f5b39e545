package templates_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

// failingTemplates fail on the value of a Pod's first variable, for which VALUE stands.
var failingTemplates = map[string]struct{ spec, says string }{
	"url":                {`match: {conditions: [{name: c, expression: 'url(VALUE).getHost() == "db"'}]}`, "in url(object.spec"},
	"quantity":           {`match: {conditions: [{name: c, expression: 'quantity(VALUE).isInteger()'}]}`, "in quantity(object.spec"},
	"ip":                 {`match: {conditions: [{name: c, expression: 'cidr("10.0.0.0/8").containsIP(VALUE)'}]}`, "containsIP"},
	"timestamp":          {`match: {conditions: [{name: c, expression: 'timestamp(VALUE) > timestamp(0)'}]}`, "in timestamp("},
	"a computed key":     {`match: {conditions: [{name: c, expression: 'object.metadata[VALUE] == 1'}]}`, "no such key"},
	"fail":               {`template: {spec: {hostname: '{{ fail (printf "bad %s" VALUE) }}'}}`, "calling fail: bad <value>"},
	"a pattern":          {`template: {spec: {hostname: '{{ regexFind (print "(" VALUE) "x" }}'}}`, "no regular expression"},
	"JSON":               {`template: {spec: {hostname: '{{ mustFromJson VALUE }}'}}`, "is not JSON"},
	"a URL":              {`template: {spec: {hostname: '{{ (urlParse (print ":" VALUE)).host }}'}}`, "no URL"},
	"a wrong type":       {`template: {spec: {activeDeadlineSeconds: '{{ VALUE }}'}}`, "must be an integer"},
	"a choice":           {`template: {spec: {restartPolicy: '{{ VALUE }}'}}`, "must be one of"},
	"bad YAML":           {`templateText: "spec: [{{ VALUE }}"`, "bad YAML"},
	"an unknown field":   {`templateText: "spec: { {{ VALUE }}: 1 }"`, "spec.<value>: unknown field"},
	"a label's key":      {`templateText: "metadata: {labels: { {{ VALUE }}: a }}"`, "labels.<value>: has an invalid key"},
	"beneath a key":      {`templateText: "spec: {overhead: { {{ VALUE }}: {{ VALUE }} }}"`, "spec.overhead.<value>: the computed value"},
	"an override":        {`overrides: [{patch: [{path: /spec/priority, value: '{{ VALUE }}'}]}]`, "must be an integer"},
	"an override's test": {`overrides: [{patch: [{op: test, path: /spec/hostname, value: '{{ fail VALUE }}'}]}]`, "calling fail"},
	"an override's path": {`overrides: [{patch: [{path: /spec/containers/0/env/5/value, value: '{{ VALUE }}'}]}]`, "no position 5"},
	"a generator":        {`generators: [{matrix: {generators: [{cluster: {}}, {list: {elements: [{size: '{{ fail VALUE }}'}]}}]}}]`, "spec.generators"},
	"computed sets":      {`generators: [{matrix: {generators: [{cluster: {}}, {list: {elements: [{size: '{{ VALUE }}x'}]}}]}}]`, "computed from the object"},
	"fixed sets":         {`generators: [{list: {elements: [{size: small}]}}]`, "has size=huge: choose one of size=small"},
}

// secretText returns text that holds the mark, between characters that parsers stumble on.
func secretText(random *rand.Rand, mark string) string {
	pieces := []string{" ", "\n", `"`, "'", ":", "%z", "(", "[", "{", "}", ">: ", "#", "\\", "\u202e", "é", "@"}
	text := mark + "!"
	for range random.IntN(4) {
		text = pieces[random.IntN(len(pieces))] + text + pieces[random.IntN(len(pieces))]
	}
	return text
}

func podWithSecret(secret, params string) []byte {
	quoted, _ := json.Marshal(secret)
	choice, _ := json.Marshal(params)
	return fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "annotations": {"undercoat.dev/params": %s}},
		"spec": {"containers": [{"name": "app", "image": "app:1", "env": [{"name": "PASSWORD", "value": %s}]}]}}`, choice, quoted)
}

// messagesFor returns the refusal or the warnings, with the reasons that explain would give.
func messagesFor(t *testing.T, catalog *templates.Catalog, object []byte) string {
	result, err := catalog.Preview(t.Context(), templates.Request{Object: object, Namespace: "shop"})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(result.Warnings, result.Unmatched())
}

func TestNoRefusalOrWarningShowsAValueOfTheObject(t *testing.T) {
	const mark = "CANARY"
	for name, failing := range failingTemplates {
		t.Run(name, func(t *testing.T) {
			spec := strings.ReplaceAll(failing.spec, "VALUE", "object.spec.containers[0].env[0].value")
			if !strings.HasPrefix(spec, "match") {
				spec = "match: {objectSelector: {}}, goTemplate: true, " + strings.ReplaceAll(failing.spec, "VALUE", "(first (first .object.spec.containers).env).value")
			}
			random := rand.New(rand.NewPCG(1, 2))
			for _, spec := range []string{spec, "mode: Audit, " + spec, strings.Replace(spec, "match: {", "match: {failurePolicy: Ignore, ", 1)} {
				catalog := catalogOf(t, header+"metadata: {name: policy}\nspec: {"+spec+"}")
				for range 10 {
					secret, params := secretText(random, mark), ""
					if strings.HasSuffix(name, "sets") {
						params = "size=huge"
					}
					if got := messagesFor(t, catalog, podWithSecret(secret, params)); strings.Contains(got, mark) || !strings.Contains(got, failing.says) {
						t.Fatalf("with %s\ngot %s\nwant %q, and not the value %q", spec, got, failing.says, secret)
					}
				}
			}
		})
	}
}

func TestAConditionThatTheAPIServerRunsTwiceCountsTwiceOfflineToo(t *testing.T) {
	// The loops of each condition cost about two fifths of the limit.
	loops := "[" + strings.Repeat("1,", 39) + "1]"
	loops = fmt.Sprintf("%[1]s.all(a, %[1]s.all(b, %[1]s.all(c, a == b)))", loops)
	const quoting, fits, over = `url("https://" + object.kind).getHost() != "" && `, "[] []", "runs those twice"
	for _, test := range []struct {
		failurePolicy string
		expressions   []string
		want          string
	}{
		{"Fail", []string{loops, loops}, fits},
		{"Fail", []string{quoting + loops}, fits},
		{"Fail", []string{quoting + loops + " && " + loops}, over},
		{"Fail", []string{quoting + loops, loops}, over},
		{"Fail", []string{loops, quoting + loops + " && object.kind == \"\""}, over},
		{"Ignore", []string{quoting + loops, quoting + loops}, fits},
	} {
		var conditions string
		for i, expression := range test.expressions {
			conditions += fmt.Sprintf("{name: c%d, expression: '%s'},", i, expression)
		}
		catalog := catalogOf(t, header+fmt.Sprintf("metadata: {name: policy}\nspec: {match: {failurePolicy: %s, conditions: [%s]}}", test.failurePolicy, conditions))
		if got := messagesFor(t, catalog, podWithSecret("", "")); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
