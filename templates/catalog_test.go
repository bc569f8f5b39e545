package templates_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates"
)

func infoOf(t *testing.T, catalog *templates.Catalog, name string) templates.Info {
	t.Helper()
	infos := catalog.Templates()
	at := slices.IndexFunc(infos, func(info templates.Info) bool { return info.Name == name })
	if at < 0 {
		t.Fatalf("no template %q", name)
	}
	return infos[at]
}

func TestARevisionFollowsTheParents(t *testing.T) {
	child := func(hostname string) string {
		return infoOf(t, catalogOf(t, header+"metadata: {name: child}\nspec: {extends: [parent]}\n---\n"+
			header+"metadata: {name: parent}\nspec: {template: {spec: {hostname: "+hostname+"}}}"), "child").Revision
	}
	if first := child("a"); first == child("b") || first != child("a") {
		t.Error("the child's revision does not follow its parent's content")
	}
}

func TestExtendsGoesSixteenDeep(t *testing.T) {
	text := header + "metadata: {name: t0}\n"
	for i := 1; i <= 17; i++ {
		text += fmt.Sprintf("---\n%smetadata: {name: t%d}\nspec: {extends: [t%d]}\n", header, i, i-1)
	}
	catalog := catalogOf(t, text)
	if deepest := infoOf(t, catalog, "t17"); !infoOf(t, catalog, "t16").Ready() || !strings.Contains(fmt.Sprint(deepest.Problems), "limit of 16") {
		t.Errorf("got %v", deepest.Problems)
	}
}

func TestANamespaceHoldsAHundredTemplates(t *testing.T) {
	var text string
	for i := range 101 {
		text += fmt.Sprintf("---\napiVersion: undercoat.dev/v1alpha1\nkind: BaseTemplate\nmetadata: {name: t%d, namespace: a}\n", i)
	}
	catalog := catalogOf(t, text)
	if last := infoOf(t, catalog, "t100"); !infoOf(t, catalog, "t99").Ready() || !strings.Contains(fmt.Sprint(last.Problems), "limit of 100") {
		t.Errorf("got %v", last.Problems)
	}
}
