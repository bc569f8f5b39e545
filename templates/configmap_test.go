package templates_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/templates"
)

const (
	namesProxy    = header + "metadata: {name: proxy}\nspec: {generators: [{configMap: {namespace: platform, name: proxy}}]}\n"
	proxyManifest = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: proxy, namespace: platform}, data: {host: squid}}\n"
)

// proxyTemplates compiles the file proxy.yaml, and returns the templates of that name.
func proxyTemplates(t *testing.T, compiler *templates.Compiler, file string, stored ...*corev1.ConfigMap) (infos []templates.Info) {
	t.Helper()
	source, err := templates.Parse("proxy.yaml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	for _, info := range compiler.Compile(templates.Contents{Sources: []*templates.Source{source}, ConfigMaps: stored}).Templates() {
		if info.Name == "proxy" {
			infos = append(infos, info)
		}
	}
	return infos
}

func compilerReading(t *testing.T, allowed []types.NamespacedName) *templates.Compiler {
	t.Helper()
	compiler, err := templates.NewCompiler(templates.Options{ReadConfigMaps: allowed})
	if err != nil {
		t.Fatal(err)
	}
	return compiler
}

func TestAConfigMapManifestIsATemplateUnlessAGeneratorNamesIt(t *testing.T) {
	compiler := compilerReading(t, nil)
	if got := proxyTemplates(t, compiler, proxyManifest); len(got) != 1 || !got[0].Ready() || got[0].Target.Kind != "ConfigMap" {
		t.Errorf("alone: got %+v", got)
	}
	if got := proxyTemplates(t, compiler, proxyManifest+"---\n"+namesProxy); len(got) != 1 || !got[0].Ready() || got[0].Target.Kind != "Pod" {
		t.Errorf("beside a generator: got %+v", got)
	}
	got := proxyTemplates(t, compiler, proxyManifest+strings.Replace(proxyManifest, "name: proxy", "name: other", 1))
	if len(got) != 2 || got[1].Ready() || !strings.Contains(got[1].Problems[0].Message, "give each its own file") {
		t.Errorf("two in one file: got %+v", got)
	}
}

func TestTheRevisionFollowsANamedConfigMap(t *testing.T) {
	compiler := compilerReading(t, []types.NamespacedName{{Namespace: "platform", Name: "proxy"}})
	revisionWith := func(host string) string {
		stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "platform", Name: "proxy"}, Data: map[string]string{"host": host}}
		return proxyTemplates(t, compiler, namesProxy, stored)[0].Revision
	}
	if offline := proxyTemplates(t, compiler, namesProxy+proxyManifest)[0].Revision; revisionWith("squid") != offline || revisionWith("envoy") == offline {
		t.Errorf("the file gives %s, the same data %s, and other data %s", offline, revisionWith("squid"), revisionWith("envoy"))
	}
}

func TestAMissingConfigMapIsPendingAndAnUnlistedOneIsAnError(t *testing.T) {
	missing := proxyTemplates(t, compilerReading(t, nil), namesProxy)[0].Problems
	if len(missing) != 1 || !missing[0].Pending || missing[0].Reason != templates.MissingConfigMap {
		t.Errorf("missing: got %+v", missing)
	}
	unlisted := proxyTemplates(t, compilerReading(t, []types.NamespacedName{}), namesProxy+proxyManifest)[0].Problems
	if len(unlisted) != 1 || unlisted[0].Pending || unlisted[0].Reason != templates.UnlistedConfigMap {
		t.Errorf("unlisted: got %+v", unlisted)
	}
}

func TestParseRefusesTwoConfigMapsWithoutANamespaceInOneFile(t *testing.T) {
	plain := strings.Replace(proxyManifest, ", namespace: platform", "", 1)
	if _, err := templates.Parse("proxy.yaml", []byte(plain+plain)); err == nil || !strings.Contains(err.Error(), "give each its own file") {
		t.Errorf("got %v", err)
	}
}
