package templates_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

func TestASaveIsJudgedByItsNamespacesBudget(t *testing.T) {
	catalog := newSizeCompiler(t).Compile(templates.Contents{Templates: storedWithSizes("shop", 8, 12, 10, 2)})
	expectOverBudget(t, catalog, "shop/t2")
	for _, c := range []struct {
		name, template string
		size           int
		want           string
	}{
		{"a new template fits", "new", 1, ""},
		{"a new template does not", "new", 5, `refused: template "shop/new": takes 5 MiB once compiled, and the other BaseTemplates of its namespace take 21.6 MiB ` +
			`(the largest: "t1" 11.8 MiB, "t0" 7.9 MiB, "t3" 2 MiB), which is over the budget of 24 MiB for a namespace: shrink or delete a template, or move`},
		{"one is too large alone", "new", 30, `refused: template "shop/new": takes 29.5 MiB once compiled, which is over the budget of 24 MiB for a namespace: shrink it`},
		{"an edit grows within the budget", "t0", 9, ""},
		{"an edit would take a newer template's room", "t0", 11, "refused"},
		{"an edit shrinks", "t1", 11, ""},
		{"an edit shrinks so that an older template takes a newer one's room", "t1", 6, "warned"},
		{"a template that is over shrinks, and is still over", "t2", 9, "warned"},
		{"a template that is over is saved again", "t2", 10, "warned"},
		{"a template that is over grows", "t2", 11, "refused"},
		{"a template that is over shrinks until it fits", "t2", 1, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := ""
			for _, problem := range catalog.Review("shop", c.template, specOfSize(c.size)) {
				got += map[bool]string{true: "warned: ", false: "refused: "}[problem.Pending] + problem.Error()
			}
			if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
	if problems := catalog.Review("other", "new", specOfSize(20)); len(problems) > 0 {
		t.Errorf("another namespace has %v", problems)
	}
}
