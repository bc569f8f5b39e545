package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/undercoat-dev/undercoat/internal/apiserver"
	"github.com/undercoat-dev/undercoat/internal/cli/doctor"
	"github.com/undercoat-dev/undercoat/internal/cli/live"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/templates"
)

// On 1.34 the schema lacks bindMountOptions, and from 1.37 a gate hides it. Gates hide the rest until 1.35.
const newerFields = `{template: {spec: {
  nodeSelector: {pool: new},
  volumes: [{name: models, image: {reference: "models:1"}}, {name: scratch, emptyDir: {}}],
  containers: [{name: "*",
    env: [{name: TOKEN, valueFrom: {fileKeyRef: {volumeName: scratch, path: env, key: TOKEN}}}],
    volumeMounts: [{name: models, mountPath: /models}, {name: scratch, mountPath: /scratch, bindMountOptions: [noexec]}]}]}},
  overrides: [{patch: [{path: /spec/hostnameOverride, value: fixed}]}]}`

func TestFieldsThatTheServerDropsAreLeftOutWithAWarning(t *testing.T) {
	minor, err := localcluster.KubernetesMinor(t.Context())
	check(t, err)
	dropped := []string{"bindMountOptions"}
	if minor <= 34 {
		dropped = append(dropped, "ImageVolume", "EnvFiles", "HostnameOverride")
	}
	namespace := newNamespace(t, "newer-fields")
	manifest := template("ClusterBaseTemplate", "newer-fields", newerFields)
	saved := apply(namespace, manifest)
	check(t, saved.err)
	defer kubectl("", "delete", "clusterbasetemplate", "newer-fields")
	check(t, mentions(saved.stderr, dropped...))
	check(t, mentions(awaitReady(t, "True", "clusterbasetemplate", "newer-fields").object.Get("status").String(), dropped...))

	admitted := dryRun(namespace, pod("p", "newer-fields"))
	check(t, admitted.has(poolPath, "new"))
	check(t, mentions(admitted.stderr, dropped...))
	spec := admitted.object.Get("spec").String()
	check(t, mentions(spec, "/scratch"))
	if minor <= 34 && (strings.Contains(spec, "models") || strings.Contains(spec, "TOKEN")) {
		t.Errorf("what depends on a dropped field is still there: %s", spec)
	}

	connection, err := live.Connect(cluster.Config())
	check(t, err)
	connection.Namespace = namespace
	reader, err := apiserver.NewReader(cluster.Config(), namespace)
	check(t, err)
	fieldFindings := func(t *testing.T, catalog *templates.Catalog) string {
		install := doctor.Install{
			Client: connection.Client, ProbeNamespace: namespace, TemplateNamespace: namespace, DryRun: reader.DryRun, LacksRightsFor: connection.LacksRightsFor,
			Namespace: localcluster.Namespace, Service: "undercoat", Configuration: "undercoat", Secret: "undercoat-ca",
			Catalog: func() (*templates.Catalog, error) { return catalog, nil },
		}
		return fmt.Sprint(slices.DeleteFunc(install.Examine(t.Context()), func(f doctor.Finding) bool { return f.Check != "fields" }))
	}
	t.Run("doctor names the template and the field", func(t *testing.T) {
		catalog, err := connection.Catalog(t.Context(), live.Query{Namespaces: []string{namespace}})
		check(t, err)
		check(t, mentions(fieldFindings(t, catalog), append(dropped, `template "newer-fields"`)...))
	})
	t.Run("doctor's dry run finds a field that Undercoat does not know to be dropped", func(t *testing.T) {
		source, err := templates.Parse("t.yaml", []byte(template("ClusterBaseTemplate", "signal",
			`{template: {spec: {os: {name: linux}, hostPID: false, containers: [{name: "*", lifecycle: {stopSignal: SIGINT}}]}}}`)))
		check(t, err)
		compiler, err := templates.NewCompiler(templates.Options{})
		check(t, err)
		findings := fieldFindings(t, compiler.Compile(templates.Contents{Sources: []*templates.Source{source}}))
		check(t, mentions(findings, `template "signal": the API server dropped spec.containers[probe].lifecycle`))
		if strings.Count(findings, "dropped") != 1 {
			t.Errorf("more was reported: %s", findings)
		}
	})
	t.Run("the dry runs find the version's default gates, also for a user without PodTemplates", func(t *testing.T) {
		check(t, kubectl("", "create", "role", "rc", "-n", namespace, "--verb=create", "--resource=replicationcontrollers").err)
		check(t, kubectl("", "create", "rolebinding", "rc", "-n", namespace, "--role=rc", "--user=jane").err)
		limited, err := apiserver.NewReader(cluster.ConfigAs("jane"), namespace)
		check(t, err)
		eventually(t, func() error { return limited.Refresh(t.Context(), true) })
		want := kube.GatesOffByDefault(version.MustParseGeneric(limited.Server().Version))
		if got := limited.Server().DisabledGates; !slices.Equal(got, want) {
			t.Errorf("the dry runs find %q, and the table has %q", got, want)
		}
	})
}

func TestATemplateForAnotherKindIsCheckedAgainstTheServerWhenItIsSaved(t *testing.T) {
	saved := dryRun("default", template("ClusterBaseTemplate", "newer-job", `{target: {group: batch, kind: CronJob},
  template: {spec: {jobTemplate: {spec: {template: {spec: {volumes: [{name: a, emptyDir: {mode: 448}}]}}}}}}}`))
	check(t, saved.err)
	minor, err := localcluster.KubernetesMinor(t.Context())
	check(t, err)
	check(t, mentions(saved.stderr, "emptyDir.mode: is left out"))
	if minor < 37 {
		check(t, mentions(saved.stderr, "API server has no such field"))
	}
}
