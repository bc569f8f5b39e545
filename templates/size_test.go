package templates_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// specOfSize returns a policy that counts as a little under so many MiB, and is quick to compile.
func specOfSize(mebibytes int) *v1alpha1.TemplateSpec {
	spec := &v1alpha1.TemplateSpec{Match: &v1alpha1.Match{}}
	for i := range mebibytes {
		spec.Match.Conditions = append(spec.Match.Conditions, v1alpha1.Condition{Name: fmt.Sprint("c", i), Expression: "'" + strings.Repeat("a", 6200) + "' != ''"})
	}
	return spec
}

// storedWithSizes returns BaseTemplates named t0, t1 and so on from the oldest, and lists the newest first.
func storedWithSizes(namespace string, sizes ...int) (stored []*v1alpha1.BaseTemplate) {
	for i, size := range slices.Backward(sizes) {
		name := fmt.Sprint("t", i)
		meta := metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + name), Generation: 1, CreationTimestamp: metav1.Unix(int64(i), 0)}
		stored = append(stored, &v1alpha1.BaseTemplate{ObjectMeta: meta, Spec: *specOfSize(size)})
	}
	return stored
}

func newSizeCompiler(t testing.TB) *templates.Compiler {
	t.Helper()
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return compiler
}

func expectOverBudget(t *testing.T, catalog *templates.Catalog, want ...string) {
	t.Helper()
	var over []string
	for _, info := range catalog.Templates() {
		if info.Ready() {
			continue
		}
		over = append(over, info.Namespace+"/"+info.Name)
		if info.Problems[0].Reason != "OverBudget" || info.Match != nil || info.Size != 0 {
			t.Errorf("%s has the size %d, the match %v and the problems %v", info.Name, info.Size, info.Match != nil, info.Problems)
		}
	}
	if !slices.Equal(over, want) {
		t.Errorf("not Ready are %v, want %v", over, want)
	}
}

func TestWhatIsOverANamespacesBudgetIsNotReadyUntilThereIsRoom(t *testing.T) {
	compiler, other := newSizeCompiler(t), storedWithSizes("other", 20)
	shop := storedWithSizes("shop", 30, 10, 10, 10, 2)
	cluster := []*v1alpha1.ClusterBaseTemplate{{ObjectMeta: metav1.ObjectMeta{Name: "large"}, Spec: *specOfSize(30)}}
	expectOverBudget(t, compiler.Compile(templates.Contents{ClusterTemplates: cluster, Templates: slices.Concat(shop, other)}), "shop/t0", "shop/t3")

	withoutT1 := templates.Contents{Templates: slices.Concat(shop[:3], shop[4:], other)}
	expectOverBudget(t, compiler.Compile(withoutT1), "shop/t0")
	expectOverBudget(t, newSizeCompiler(t).Compile(withoutT1), "shop/t0")
}

func TestATemplateInAFileHasTheSizeOfTheStoredOne(t *testing.T) {
	const spec = `{"goTemplate": true, "match": {}, "template": {"spec": {"hostname": "{{ .params.a }}"}}, "generators": [{"list": {"elements": [{"a": "x"}]}}]}`
	file, err := templates.Parse("t.yaml", []byte("apiVersion: undercoat.dev/v1alpha1\nkind: BaseTemplate\nmetadata: {name: t, namespace: file}\nspec: "+spec))
	if err != nil {
		t.Fatal(err)
	}
	stored := storedWithSizes("stored", 0)
	if err := json.Unmarshal([]byte(spec), &stored[0].Spec); err != nil {
		t.Fatal(err)
	}
	catalog := newSizeCompiler(t).Compile(templates.Contents{Sources: []*templates.Source{file}, Templates: stored})
	if inFile, inCluster := catalog.TemplatesIn("file")[0].Size, catalog.TemplatesIn("stored")[0].Size; inFile != inCluster || inFile == 0 {
		t.Errorf("the sizes are %d and %d", inFile, inCluster)
	}
}

func TestATemplateThatLosesItsRoomHasTheProblemThatANewReplicaFinds(t *testing.T) {
	stored := storedWithSizes("shop", 23, 2)
	stored[0].Spec.Generators = []v1alpha1.Generator{{List: &v1alpha1.ListGenerator{Elements: slices.Repeat([]runtime.RawExtension{{Raw: []byte(`{"a": 1}`)}}, 9000)}}}
	running := newSizeCompiler(t)
	expectOverBudget(t, running.Compile(templates.Contents{Templates: stored[:1]}))
	problemsIn := func(compiler *templates.Compiler) string {
		catalog := compiler.Compile(templates.Contents{Templates: stored})
		expectOverBudget(t, catalog, "shop/t1")
		return fmt.Sprint(catalog.TemplatesIn("shop")[1].Problems)
	}
	if got, want := problemsIn(running), problemsIn(newSizeCompiler(t)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestASaveIsJudgedByItsNamespacesBudget(t *testing.T) {
	catalog := newSizeCompiler(t).Compile(templates.Contents{Templates: slices.Concat(storedWithSizes("full", 8, 12, 2), storedWithSizes("over", 8, 12, 10, 2))})
	expectOverBudget(t, catalog, "over/t2")
	for _, c := range []struct {
		name, namespace, template string
		size                      int
		want                      string
	}{
		{"a new template fits", "full", "new", 1, ""},
		{"a new template does not", "full", "new", 5, `refused: template "full/new": takes 5 MiB once compiled, and the other BaseTemplates of its namespace take 21.6 MiB ` +
			`(the largest: "t1" 11.8 MiB, "t0" 7.9 MiB, "t2" 2 MiB), which is over the budget of 24 MiB for a namespace: shrink or delete a template, or move`},
		{"one is too large alone", "full", "new", 30, `refused: template "full/new": takes 29.5 MiB once compiled, which is over the budget of 24 MiB for a namespace: shrink it`},
		{"an edit grows within the budget", "full", "t0", 9, ""},
		{"an edit would take a newer template's room", "full", "t0", 11, "refused"},
		{"an edit shrinks", "full", "t1", 11, ""},
		{"another namespace has its own budget", "other", "new", 20, ""},

		{"a new template would fit, but another is over", "over", "new", 1, "refused"},
		{"an edit would fit, but another template is over", "over", "t0", 9, "refused"},
		{"an edit shrinks, and another template is still over", "over", "t1", 6, "warned"},
		{"an edit shrinks until all fit", "over", "t1", 2, ""},
		{"a template that is over shrinks, and is still over", "over", "t2", 9, "warned"},
		{"a template that is over is saved again", "over", "t2", 10, "warned"},
		{"a template that is over grows", "over", "t2", 11, "refused"},
		{"a template that is over shrinks until it fits", "over", "t2", 1, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := ""
			for _, problem := range catalog.Review(c.namespace, c.template, specOfSize(c.size)) {
				got += map[bool]string{true: "warned: ", false: "refused: "}[problem.Pending] + problem.Error()
			}
			if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}
