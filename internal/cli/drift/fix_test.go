package drift

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// comparerOf has one policy for Pods.
func comparerOf(t *testing.T, spec string) *comparer {
	t.Helper()
	source, err := templates.Parse("p.yaml", []byte("{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: p}, spec: {match: {}, "+spec+"}}"))
	check(t, err)
	compiler, err := templates.NewCompiler(templates.Options{})
	check(t, err)
	return newComparer(compiler.Compile(templates.Contents{Sources: []*templates.Source{source}}), nil)
}

const addsLabel = `template: {metadata: {labels: {team: a}}}`

func podWith(metadata string) *jsontree.Node {
	return jsontree.MustParse(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web","namespace":"shop",` + metadata +
		`},"spec":{"containers":[{"name":"app","image":"app:1"}]}}`)
}

func TestWhichPodsAreFixable(t *testing.T) {
	const label = `"labels":{"app":"web"}`
	ownedBy := func(kind string) string {
		return label + `,"ownerReferences":[{"apiVersion":"apps/v1","kind":"` + kind + `","name":"o","controller":true}]`
	}
	const changesLabel = `overrides: [{patch: [{path: /metadata/labels/app, value: other}]}]`
	for name, test := range map[string]struct {
		spec, metadata string
		want           bool
	}{
		"a label can be added":                    {addsLabel, label, true},
		"a ReplicaSet leaves that label alone":    {addsLabel, ownedBy("ReplicaSet"), true},
		"another controller may not":              {addsLabel, ownedBy("Box"), false},
		"a label can be overridden":               {changesLabel, label, true},
		"but not one that a selector may need":    {changesLabel, ownedBy("ReplicaSet"), false},
		"a node selector cannot change":           {`template: {spec: {nodeSelector: {pool: a}}}`, label, false},
		"a deadline may have passed already":      {`template: {spec: {activeDeadlineSeconds: 60}}`, label, false},
		"a new image would restart the container": {`overrides: [{patch: [{path: /spec/containers/*/image, value: "app:2"}]}]`, label, false},
	} {
		t.Run(name, func(t *testing.T) {
			c, pod := comparerOf(t, test.spec), podWith(test.metadata)
			verdict := c.verdict(t.Context(), asCreated(pod))
			if c.markFixable(t.Context(), pod, verdict); len(verdict.Missed) != 1 || verdict.Fixable != test.want {
				t.Errorf("got %+v", verdict)
			}
		})
	}
}

func TestAStalePatchIsWorkedOutAgain(t *testing.T) {
	for _, refusal := range []int{http.StatusConflict, http.StatusUnprocessableEntity} {
		// Someone has set the label since the Pod was listed, and their value must win.
		current := podWith(`"resourceVersion":"2","labels":{"team":"theirs"}`)
		accepted := make(chan string, whileStale.Steps)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"path":"/metadata/resourceVersion","value":"2"`) {
				if !r.URL.Query().Has("dryRun") {
					accepted <- string(body)
				}
			} else if r.Method == http.MethodPatch {
				w.WriteHeader(refusal)
				return
			}
			_, _ = w.Write(current.Append(nil))
		}))
		defer server.Close()
		client, err := discovery.NewDiscoveryClientForConfig(&rest.Config{Host: server.URL})
		check(t, err)
		pods := resource{client: client.RESTClient(), mapping: &meta.RESTMapping{Resource: schema.GroupVersionResource{Version: "v1", Resource: "pods"}}}

		result := fixer{comparer: comparerOf(t, addsLabel), resource: pods}.fix(t.Context(), podWith(`"resourceVersion":"1"`))
		if result.patched == nil || len(accepted) != 1 {
			t.Fatalf("after %d: %d patches, and %+v is left", refusal, len(accepted), result.left)
		}
		if patch := <-accepted; strings.Contains(patch, "team") || !strings.Contains(patch, `"p@`) {
			t.Errorf("after %d: %s", refusal, patch)
		}
	}
}

func TestRestoredManagers(t *testing.T) {
	// Each word is a manager and what it owns.
	entries := func(words string) (list []*jsontree.Node) {
		for word := range strings.FieldsSeq(strings.ReplaceAll(words, "fix", fieldManager)) {
			manager, fields, _ := strings.Cut(word, "=")
			list = append(list, jsontree.MustParse(fmt.Sprintf(`{"manager":%q,"operation":"Update","fieldsV1":{%q:{}}}`, manager, fields)))
		}
		return list
	}
	for name, test := range map[string]struct{ before, patched, current, want string }{
		"the author gets a field back":        {"helm=ab", "helm=a fix=b", "helm=a fix=b", "helm=ab"},
		"also if it was the only one":         {"helm=b", "fix=b", "fix=b", "helm=b"},
		"writes in between stay":              {"helm=ab hpa=c", "helm=a hpa=c fix=b", "helm=a hpa=cd new=e fix=b", "helm=ab hpa=cd new=e"},
		"a manager that has gone stays away":  {"helm=a old=c", "helm=a old=c fix=b", "helm=a fix=b", "helm=a"},
		"what an earlier fix left is removed": {"helm=a fix=b", "helm=a fix=b", "helm=a fix=b", "helm=a"},
	} {
		got := jsontree.NewArray(restoredManagers(entries(test.before), entries(test.patched), entries(test.current))...)
		if !jsontree.Equal(got, jsontree.NewArray(entries(test.want)...)) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestSecretValuesAreHidden(t *testing.T) {
	for place, want := range map[string]bool{
		"Secret /data/key": true, "Secret /metadata/annotations/note": true, "Secret /metadata/labels/team": false,
		"Pod /spec/containers/0/env/1/value": true, "Pod /spec/containers/0/env/1/name": false,
		"Pod /spec/containers/0/env/1/valueFrom/secretKeyRef/key": false, "Box /spec/env/name": true, "Box /metadata/labels/env": false,
	} {
		kind, pointer, _ := strings.Cut(place, " ")
		if got := maybeSecret(jsontree.MustParse(`{"kind":"`+kind+`"}`), pointer); got != want {
			t.Errorf("%s: got %t", place, got)
		}
	}
	invalid := apierrors.NewInvalid(jobKind, "j", field.ErrorList{field.Invalid(field.NewPath("spec", "template"), "s3cret", "field is immutable")})
	if got := failureText(invalid); strings.Contains(got, "s3cret") || !strings.Contains(got, "spec.template") {
		t.Errorf("got %q", got)
	}
	if got := failureText(errors.New("no route")); got != "no route" {
		t.Errorf("got %q", got)
	}
}

func TestAdvice(t *testing.T) {
	owner := Owner{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
	own := func(verdict Verdict) *Finding { return &Finding{Verdict: &verdict, kind: owner.kind()} }
	stalePod := &Finding{Verdict: &Verdict{}, kind: kube.Pod}
	for want, findings := range map[string][]*Finding{
		"undercoat drift --fix -n shop": {own(Verdict{Fixable: true})},
		"undercoat drift --fix -n shop; for what is left, kubectl rollout restart deployment/web -n shop": {stalePod, own(Verdict{Fixable: true})},
		"undercoat drift --fix -n shop --rollout  # " + rolloutNote:                                       {own(Verdict{Fixable: true, RollsPods: true})},
		"delete this Deployment and create it again from its manifest":                                    {own(Verdict{})},
		"remove the cause of the failure, then run undercoat drift --fix -n shop":                         {own(Verdict{Failure: "forbidden"})},
	} {
		if got := advice(&Group{Owner: owner, Findings: findings}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOurOwnAnnotationsAreUnderstood(t *testing.T) {
	c := comparerOf(t, addsLabel)
	current := c.revisions[templateKey{name: "p"}][0]
	verdictAt := func(revision string) *Verdict {
		return c.verdict(t.Context(), podWith(`"labels":{"team":"a"},"annotations":{"undercoat.dev/overridden":"x","undercoat.dev/applied":"p@`+revision+`"}`))
	}
	if verdict := verdictAt(current); !verdict.clean() {
		t.Errorf("got %+v", verdict)
	}
	var text strings.Builder
	check(t, (&Report{Groups: []*Group{{Findings: []*Finding{{Verdict: verdictAt("partial")}}}}}).WriteText(&text))
	if got := text.String(); !strings.Contains(got, "only part of p, now "+current) || strings.Contains(got, "missed") {
		t.Errorf("got %s", got)
	}
}
