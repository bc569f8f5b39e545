package merge

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

// podCase holds pod specs, without their outer braces. An empty want is the object unchanged.
type podCase struct {
	name, metadata, object, template, higher, want string
	claimed                                        []string
}

func runPodCases(t *testing.T, cases []podCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			spec := func(fields string) *jsontree.Node { return kubetest.Tree(t, `{spec: {`+fields+`}}`) }
			partials := []Partial{{Root: kubetest.Template(spec(c.template), "template", 1)}}
			if c.higher != "" {
				partials = append(partials, Partial{Root: kubetest.Template(spec(c.higher), "higher", 2)})
			}
			under := func(object *jsontree.Node) *jsontree.Node {
				merged, _ := Under(object, kubetest.Shape(t, "Pod"), partials, authorship.New(object, authorship.Admitted), c.claimed...)
				return merged
			}
			merged := under(kubetest.Tree(t, `{metadata: {`+c.metadata+`}, spec: {`+c.object+`}}`))
			if c.want == "" {
				c.want = c.object
			}
			kubetest.WantTree(t, merged.Get("spec"), spec(c.want).Get("spec"))
			kubetest.WantTree(t, under(merged), merged)
			kubetest.WantTree(t, under(jsontree.Freeze(merged)), merged)
		})
	}
}

func TestAContainerKeepsWhatItInheritsFromThePod(t *testing.T) {
	const (
		user1     = `securityContext: {runAsUser: 1}`
		user2     = `securityContext: {runAsUser: 2}`
		everyUser = `containers: [{name: "*", ` + user2 + `}]`
		unowned   = `managedFields: [{operation: Update, fieldsV1: {"f:spec": {"f:securityContext": {}}}}]`
		owned     = `managedFields: [{operation: Update, fieldsV1: {"f:spec": {"f:securityContext": {"f:runAsUser": {}}}}}]`
		all       = `securityContext: {runAsUser: 3, runAsGroup: 3, runAsNonRoot: false, seccompProfile: {type: Unconfined},
    appArmorProfile: {type: Unconfined}, seLinuxOptions: {level: s0}}`
	)
	runPodCases(t, []podCase{
		{name: "every inherited field", object: all + `, initContainers: [{name: init}]`, template: `initContainers: [{name: init, ` + all + `}]`},
		{name: "other fields fill in, and an added container keeps its own", object: user1 + `, containers: [{name: app}]`,
			template: `containers: [{name: "*", securityContext: {runAsUser: 2, runAsGroup: 2}}, {name: side, image: s}]`,
			want:     user1 + `, containers: [{name: app, securityContext: {runAsGroup: 2}}, {name: side, image: s, securityContext: {runAsUser: 2, runAsGroup: 2}}]`},
		{name: "Windows options are inherited one by one, and the credentials as a pair",
			object:   `securityContext: {windowsOptions: {gmsaCredentialSpec: own}}, containers: [{name: app}]`,
			template: `containers: [{name: app, securityContext: {windowsOptions: {gmsaCredentialSpecName: other, runAsUserName: u}}}]`,
			want:     `securityContext: {windowsOptions: {gmsaCredentialSpec: own}}, containers: [{name: app, securityContext: {windowsOptions: {runAsUserName: u}}}]`},
		{name: "a template may set both levels", object: `containers: [{name: app}]`, template: user1 + `, ` + everyUser,
			want: user1 + `, containers: [{name: app, ` + user2 + `}]`},
		{name: "the value of our first call is not the author's", metadata: unowned, object: user1 + `, containers: [{name: late}]`,
			template: user1 + `, ` + everyUser, want: user1 + `, containers: [{name: late, ` + user2 + `}]`},
		{name: "the same value is the author's if it was sent", metadata: owned, object: user1 + `, containers: [{name: app}]`, template: user1 + `, ` + everyUser},
		{name: "another webhook's value counts as the author's", metadata: unowned, object: user1 + `, containers: [{name: app}]`, template: everyUser},
		{name: "a debug container inherits the author's value", metadata: owned, object: user1 + `, ephemeralContainers: [{name: d}]`,
			template: `ephemeralContainers: [{name: "*", ` + user2 + `}]`},
		{name: "a debug container does not inherit admission's", metadata: unowned, object: user1 + `, ephemeralContainers: [{name: d}]`,
			template: `ephemeralContainers: [{name: "*", ` + user2 + `}]`, want: user1 + `, ephemeralContainers: [{name: d, ` + user2 + `}]`},
	})
}

func TestVolumesOfOneName(t *testing.T) {
	const (
		secret  = `{name: v, secret: {secretName: own}}`
		renamed = `{name: v-undercoat, configMap: {name: base}}`
		base    = `volumes: [{name: v, configMap: {name: base}}]`
		app     = `{name: app, volumeMounts: [{name: v, mountPath: /app}]}`
		side    = `{name: side, image: s, volumeMounts: [{name: v, mountPath: /side}]}`
		moved   = `{name: side, image: s, volumeMounts: [{name: v-undercoat, mountPath: /side}]}`
		object  = `volumes: [` + secret + `], containers: [` + app + `]`
		both    = `volumes: [` + secret + `, ` + renamed + `], containers: [` + app + `, ` + moved + `]`
	)
	runPodCases(t, []podCase{
		{name: "both arrive", object: object, template: base + `, containers: [` + side + `]`, want: both},
		{name: "the mount may be another template's", object: object, template: `containers: [` + side + `]`, higher: base, want: both},
		{name: "devices and env files follow", object: object,
			template: base + `, containers: [{name: app, volumeDevices: [{name: v, devicePath: /d}], env: [{name: E, valueFrom: {fileKeyRef: {volumeName: v}}}]}]`,
			want: `volumes: [` + secret + `, ` + renamed + `], containers: [{name: app, volumeMounts: [{name: v, mountPath: /app}],
    volumeDevices: [{name: v-undercoat, devicePath: /d}], env: [{name: E, valueFrom: {fileKeyRef: {volumeName: v-undercoat}}}]}]`},
		{name: "a claim template is a volume of the author's", claimed: []string{"v"}, object: `containers: [` + app + `]`,
			template: base + `, containers: [` + side + `]`, want: `volumes: [` + renamed + `], containers: [` + app + `, ` + moved + `]`},
		{name: "a debug container follows", object: both + `, ephemeralContainers: [{name: d}]`,
			template: `ephemeralContainers: [{name: "*", volumeMounts: [{name: v, mountPath: /side}]}]`,
			want:     both + `, ephemeralContainers: [{name: d, volumeMounts: [{name: v-undercoat, mountPath: /side}]}]`},
		{name: "an emptyDir is shared", object: object, template: `volumes: [{name: v, emptyDir: {}}], containers: [` + side + `]`,
			want: `volumes: [` + secret + `], containers: [` + app + `, ` + side + `]`},
		{name: "a volume that differs only by a default is shared", template: base + `, containers: [` + side + `]`,
			object: `volumes: [{name: v, configMap: {name: base, defaultMode: 420}}], containers: [` + app + `]`,
			want:   `volumes: [{name: v, configMap: {name: base, defaultMode: 420}}], containers: [` + app + `, ` + side + `]`},
		{name: "a volume that is only supplied takes the template's place", object: `volumes: [` + secret + `], containers: [{name: app}]`,
			template: base + `, containers: [` + side + `]`, want: `volumes: [` + secret + `], containers: [{name: app}, ` + side + `]`},
		{name: "so does one at the template's path", object: object, template: base + `, containers: [{name: "*", volumeMounts: [{name: v, mountPath: /app/}]}]`},
		{name: "a volume that no template mounts is only a default", object: object, template: base + `, hostname: h`, want: object + `, hostname: h`},
	})
}

func TestALongVolumeNameStaysValidAndDistinct(t *testing.T) {
	start := strings.Repeat("a", 62)
	first, second := renamedVolume(start+"b"), renamedVolume(start+"c")
	if len(first) != 63 || first == second || !strings.HasSuffix(first, "-undercoat") {
		t.Errorf("the new names are %q and %q, want two of 63 characters", first, second)
	}
}

func TestANewInitContainerFollowsItsPredecessor(t *testing.T) {
	list := func(names string) string {
		return `initContainers: [{image: i, name: ` + strings.ReplaceAll(names, " ", `}, {image: i, name: `) + `}]`
	}
	runPodCases(t, []podCase{
		{name: "around one that the Pod has", object: list("own b last"), template: list("a b c d"), want: list("a own b c d last")},
		{name: "in the Pod's order", object: list("c a"), template: list("a b c d"), want: list("c d a b")},
		{name: "around one that a higher template has too", object: list("own"), template: list("a b c"), higher: list("b"), want: list("a b c own")},
		{name: "after one that the template only fills in", object: list("a own"),
			template: `initContainers: [{name: a}, {name: absent}, {name: b, image: i}]`, want: list("a b own")},
	})
}
