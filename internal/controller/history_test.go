package controller

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// edit puts a revision of the template "base" in force, and returns its applied annotation.
func edit(t *testing.T, catalogs *Catalogs, generation int) string {
	t.Helper()
	template := &v1alpha1.ClusterBaseTemplate{ObjectMeta: metav1.ObjectMeta{Name: "base", UID: "1", Generation: int64(generation)}}
	if err := json.Unmarshal(fmt.Appendf(nil, `{"template": {"spec": {"hostname": "h%d"}}}`, generation), &template.Spec); err != nil {
		t.Fatal(err)
	}
	catalogs.setCluster(templates.Contents{ClusterTemplates: []*v1alpha1.ClusterBaseTemplate{template}})
	infos := catalogs.Current().Templates()
	return "base@" + infos[len(infos)-1].Revision
}

func newEmptyCatalogs(t *testing.T) *Catalogs {
	t.Helper()
	catalogs, err := NewCatalogs(t.Context(), templates.Options{}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return catalogs
}

func TestHowLongAReplacedCatalogIsKept(t *testing.T) {
	for _, test := range []struct {
		name            string
		edits, rebuilds int
		age             time.Duration
		kept            bool
	}{
		{name: "it outlives a full history of edits", edits: historyLength, kept: true},
		{name: "one more edit pushes it out", edits: historyLength + 1},
		{name: "rebuilds that change no template take no place", edits: 1, rebuilds: 2 * historyLength, kept: true},
		{name: "it is kept until its time is up", edits: 1, age: historyTime - time.Second, kept: true},
		{name: "it is dropped after that", edits: 1, age: historyTime + time.Second},
		{name: "the catalog in force is never dropped", age: 2 * historyTime, kept: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			catalogs := newEmptyCatalogs(t)
			synctest.Test(t, func(t *testing.T) {
				applied, first := edit(t, catalogs, 0), catalogs.Current()
				for i := range test.edits + test.rebuilds {
					edit(t, catalogs, min(i+1, test.edits))
				}
				time.Sleep(test.age)
				if kept := catalogs.WithRevisions(t.Context(), "default", applied) == first; kept != test.kept {
					t.Errorf("kept is %v", kept)
				}
			})
		})
	}
}

func TestEditsOfALargeTemplateDoNotPileUp(t *testing.T) {
	catalogs := newEmptyCatalogs(t)
	var applied []string
	for generation := range 12 {
		template := &v1alpha1.BaseTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "large", UID: "1", Generation: int64(generation)}}
		template.Spec.Match = &v1alpha1.Match{Conditions: []v1alpha1.Condition{
			{Name: "long", Expression: fmt.Sprintf("object.metadata.name == '%d%s'", generation, strings.Repeat("a", 20_000))},
		}}
		catalogs.setCluster(templates.Contents{Templates: []*v1alpha1.BaseTemplate{template}})
		applied = append(applied, "large@"+catalogs.Current().TemplatesIn("shop")[0].Revision)
	}
	if catalogs.WithRevisions(t.Context(), "shop", applied[0]) != nil || catalogs.WithRevisions(t.Context(), "shop", applied[8]) == nil {
		t.Error("only the newest few catalogs should be kept")
	}
}

func TestAReplicaWaitsForARevisionThatAnotherAlreadyHas(t *testing.T) {
	ahead, behind := newEmptyCatalogs(t), newEmptyCatalogs(t)
	synctest.Test(t, func(t *testing.T) {
		applied := edit(t, ahead, 2)
		edit(t, behind, 1)
		found := make(chan *templates.Catalog)
		go func() { found <- behind.WithRevisions(t.Context(), "default", applied) }()
		synctest.Wait()
		edit(t, behind, 2)
		if <-found != behind.Current() {
			t.Error("the replica did not go on with the revision that arrived")
		}
	})
}
