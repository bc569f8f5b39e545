package expr

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	jmespath "github.com/kyverno/go-jmespath"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// searchWithLibrary returns what Kyverno's own interpreter finds, or nil for an error.
func searchWithLibrary(t *testing.T, expression string, object *jsontree.Node) *jsontree.Node {
	t.Helper()
	defer func() { _ = recover() }() // Some of its functions panic on null.
	var variables any
	if err := json.Unmarshal([]byte(`{"request":{"object":`+object.String()+`}}`), &variables); err != nil {
		t.Fatal(err)
	}
	found, err := jmespath.Search(expression, variables)
	if err != nil {
		return nil
	}
	encoded, err := json.Marshal(found)
	if err != nil {
		t.Fatal(err)
	}
	return jsontree.MustParse(string(encoded))
}

// spelledOut lets a table say $ for the object, ~ for its spec and ^ for a backtick.
var spelledOut = strings.NewReplacer("$", "request.object", "~", "request.object.spec", "^", "`")

func TestExpressionsGiveWhatTheLibraryFinds(t *testing.T) {
	anyKind := []string{
		`$.metadata.labels.app`, `$.metadata.labels."app.kubernetes.io/name"`, `$.metadata.labels.app || 'none'`,
		`$.metadata.labels.tier || $.metadata.labels.app`, `$.metadata.labels.app && $.metadata.name`, `!($.metadata.labels.app)`,
		`~.priority`, `~.priority || ^7^`, `~.hostNetwork`, `~.hostNetwork || ^false^`, `~.securityContext.runAsUser == ^0^`,
		`~.securityContext.runAsNonRoot != ^false^`, `~.priority > ^0^`, `~.priority <= ^0.5^`, `~.priority == ^null^`,
		`~.containers[0].name`, `~.containers[1].name`, `~.containers[-1].image`, `~.containers[-2].name`, `~.volumes[0].hostPath.path`,
		`~.containers[].name`, `~.containers[*].resources.requests.memory`, `~.tolerations[].key`, `~.tolerations[].key || ^[]^`,
		`~.volumes[?hostPath].name`, `~.volumes[?emptyDir].name`, `~.volumes[?!hostPath].name | [0]`, `~.containers[?name=='app'] | [0].image`,
		`~.containers[].env[].name`, `~.containers[].ports[?containerPort > ^100^].containerPort[]`, `~.containers[*].args`,
		`~.[initContainers, containers][].name`, `~.[ephemeralContainers, initContainers, containers][] | length(@)`,
		`~.containers[].{n: name, m: resources.requests.memory}[].m`, `[$.metadata.name, $.metadata.labels.app]`,
		`~.containers[0].args[1:]`, `~.containers[0].args[:-1]`, `~.containers[0].args[::-1]`, `~.containers[0].args[5:1]`,
		`length(~.containers)`, `length(~.volumes)`, `~.volumes || '' | length(@)`, `length(~.volumes[?hostPath] || ^[]^) > ^0^`,
		`length($.metadata.annotations.text)`, `length(~.containers[].env[])`, `contains(keys($.metadata), 'labels')`,
		`contains(~.containers[].name, 'proxy')`, `contains(~.containers[0].image, 'acme')`, `~.containers[?contains(image, ':')].name`,
		`~.volumes[?starts_with(hostPath.path, '/var')].name`, `ends_with($.metadata.name, 'b')`, `sort(keys($.metadata.labels))`,
		`join(',', ~.containers[].name)`, `join('-', [$.metadata.name, $.metadata.labels.app])`, `reverse($.metadata.name)`,
		`not_null($.metadata.labels.app, 'x')`, `to_string(~.priority)`, `to_number($.metadata.annotations.count)`, `type(~.priority)`,
		`to_array($.metadata.name)`, `abs(~.priority)`, `ceil(~.priority)`, `contains($.metadata.labels.*, 'web')`,
		`merge($.metadata.labels, {app: 'x'}).app`, `merge({a: 'x'}, {b: $.metadata.name})`, `~.containers[].livenessProbe.httpGet.port`,
		`~.containers[?livenessProbe.httpGet.port == ^15021^].name`, `$.metadata.labels == {app: ''}`, `~.tolerations == ^[]^`,
		`~.containers[0].args | [0]`, `length(~.containers[0].args || ^null^)`,
		`~.containers[].[[args, args][]][]`, `[^false^, $.metadata.labels, 'a'][]`,
	}
	withSchema := []string{
		`max(~.containers[].ports[].containerPort)`, `min([~.priority, ^3^])`, `map(&name, ~.containers)`, `reverse(~.containers)[0].name`,
		`merge($.metadata.labels, $.metadata.annotations)`, `~.noSuchField || 'x'`, `~.containers[0].livenessProbe.httpGet.port`,
	}
	check := func(scope Scope, short string) {
		expression := spelledOut.Replace(short)
		value, err := scope.Substitute("{{ "+expression+" }}", nil)
		if err != nil {
			t.Errorf("%s: %v", short, err)
			return
		}
		for _, pod := range pods {
			expectValue(t, short, value, pod, searchWithLibrary(t, expression, pod))
		}
	}
	for _, expression := range anyKind {
		check(podScope, expression)
		check(untypedScope, expression)
	}
	for _, expression := range withSchema {
		check(podScope, expression)
	}
}

// drawExpression makes JMESPath from some operands.
func drawExpression(random *rand.Rand, operands []string, depth int) string {
	if depth == 0 {
		return operands[random.IntN(len(operands))]
	}
	ofContainer := []string{"name", "image", "args", "env[0].value", "resources.limits", "ports[].containerPort", "'app'", "^80^"}
	forms := []string{
		"(A || B)", "(A || B)", "(A && B)", "!(A)", "(A == B)", "(A != B)", "(A > B)", "length(A)", "not_null(A, B)", "[A, B][]",
		"(A | [0])", "starts_with(A, B)", "contains(A, 'app')", "(~.containers[?C].name)", "(~.containers[].[C][])", "type(A)",
	}
	return strings.NewReplacer(
		"A", drawExpression(random, operands, depth-1), "B", drawExpression(random, operands, random.IntN(depth)),
		"C", drawExpression(random, ofContainer, depth-1),
	).Replace(forms[random.IntN(len(forms))])
}

func TestDrawnExpressionsGiveWhatTheLibraryFinds(t *testing.T) {
	operands := []string{
		"$.metadata.labels.app", "$.metadata.labels.tier", "$.metadata.labels", "~.priority", "~.hostNetwork", "~.tolerations[].key",
		"~.containers[0].args", "~.securityContext.runAsUser", "''", "'web'", "^0^", "^[]^", "^false^", "^null^",
	}
	const draws = 150
	random, translated := rand.New(rand.NewPCG(1, 2)), 0
	for range draws {
		short := drawExpression(random, operands, 1+random.IntN(3))
		expression := spelledOut.Replace(short)
		value, err := podScope.Substitute("{{ "+expression+" }}", nil)
		if err == nil {
			translated++
		}
		for _, pod := range pods {
			want := searchWithLibrary(t, expression, pod)
			if err == nil {
				expectValue(t, short, value, pod, want)
			} else if want != nil {
				t.Errorf("%s has a value on %s, and is declined: %v", short, nameOf(pod), err)
			}
		}
	}
	if translated < draws/2 {
		t.Errorf("only %d of %d expressions were translated", translated, draws)
	}
}
