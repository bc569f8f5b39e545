package kube

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Gate is a feature gate that hides fields of a pod spec. The API server's schema lists them whether
// the gate is on or off, and while it is off the server drops them without a word.
type Gate struct {
	Name string
	// offUntil is the last minor version of Kubernetes in which the gate is known to be off by default.
	offUntil uint
	// probe is a pod spec that has the first of the fields, and that is valid once they are dropped.
	probe  string
	fields []FieldID
}

// probeWith returns a pod spec with further members in its one container, and beside its containers.
func probeWith(container, spec string) string {
	return `{"containers":[{"name":"probe","image":"never-pulled:1"` + container + `}]` + spec + `}`
}

func probeVolume(source string) string {
	return probeWith("", `,"volumes":[{"name":"probe",`+source+`}]`)
}

// Gates are those that hide a field of the built-in pod spec by default, in some version from 1.33 on.
// The rows with 38 are still alpha in Kubernetes 1.38. Whether 1.38 turns on those with 37 is not known,
// and they count as on there, so that no doubt costs a template a field.
var Gates = []Gate{
	{"PodLevelResources", 33, probeWith("", `,"resources":{"limits":{"cpu":"1"}}`),
		[]FieldID{{PodSpecType, "resources"}}},
	{"ImageVolume", 34, probeVolume(`"image":{"reference":"never-pulled:1"}`),
		[]FieldID{{"core/v1.Volume", "image"}}},
	{"HostnameOverride", 34, probeWith("", `,"hostnameOverride":"probe"`),
		[]FieldID{{PodSpecType, "hostnameOverride"}}},
	// The second source keeps the variable valid without the first.
	{"EnvFiles", 34, probeWith(`,"env":[{"name":"A","valueFrom":{"fileKeyRef":{"volumeName":"a","path":"a","key":"A"},"fieldRef":{"fieldPath":"metadata.name"}}}]`, ""),
		[]FieldID{{"core/v1.EnvVarSource", "fileKeyRef"}}},
	{"ContainerRestartRules", 34, probeWith(`,"restartPolicyRules":[{"action":"Restart","exitCodes":{"operator":"In","values":[1]}}]`, ""),
		[]FieldID{{"core/v1.Container", "restartPolicyRules"}, containerRestartPolicy}},
	{"ClusterTrustBundleProjection", 36, probeVolume(`"projected":{"sources":[{"clusterTrustBundle":{"name":"a","path":"a"}}]}`),
		[]FieldID{{"core/v1.VolumeProjection", "clusterTrustBundle"}}},
	{"PodCertificateRequest", 36, probeVolume(`"projected":{"sources":[{"podCertificate":{"signerName":"example.com/a","keyType":"ED25519","credentialBundlePath":"a"}}]}`),
		[]FieldID{{"core/v1.VolumeProjection", "podCertificate"}}},
	{"ContainerStopSignals", 37, probeWith(`,"lifecycle":{"stopSignal":"SIGTERM"}`, `,"os":{"name":"linux"}`),
		[]FieldID{{"core/v1.Lifecycle", "stopSignal"}}},
	{"VolumeBindMountOptions", 38, probeWith(`,"volumeMounts":[{"name":"a","mountPath":"/a","bindMountOptions":["noexec"]}]`, `,"volumes":[{"name":"a","emptyDir":{}}]`),
		[]FieldID{{"core/v1.VolumeMount", "bindMountOptions"}}},
	{"EmptyDirVolumeMode", 37, probeVolume(`"emptyDir":{"mode":448}`),
		[]FieldID{{"core/v1.EmptyDirVolumeSource", "mode"}}},
	{"AtomicWriteVolumeUserFields", 37, probeVolume(`"secret":{"secretName":"a","defaultUser":1000}`), []FieldID{
		{"core/v1.SecretVolumeSource", "defaultUser"}, {"core/v1.ConfigMapVolumeSource", "defaultUser"},
		{"core/v1.ProjectedVolumeSource", "defaultUser"}, {"core/v1.DownwardAPIVolumeSource", "defaultUser"},
		{"core/v1.KeyToPath", "user"}, {"core/v1.DownwardAPIVolumeFile", "user"}, {"core/v1.ServiceAccountTokenProjection", "user"},
		{"core/v1.ClusterTrustBundleProjection", "user"}, {"core/v1.PodCertificateProjection", "user"},
	}},
	{"H2CContainerProbe", 37, probeWith(`,"livenessProbe":{"httpGet":{"port":80,"protocol":"HTTP2"}}`, ""),
		[]FieldID{{"core/v1.HTTPGetAction", "protocol"}}},
	{"GRPCContainerProbeTLS", 37, probeWith(`,"livenessProbe":{"grpc":{"port":80,"mode":"TLS"}}`, ""),
		[]FieldID{{"core/v1.GRPCAction", "mode"}}},
	{"GenericWorkload", 37, probeWith("", `,"schedulingGroup":{"podGroupName":"a"}`),
		[]FieldID{{PodSpecType, "schedulingGroup"}}},
	{"EvictionRequestAPI", 38, probeWith("", `,"evictionResponders":[{"name":"example.com/a"}]`),
		[]FieldID{{PodSpecType, "evictionResponders"}}},
}

// containerRestartPolicy needs its gate everywhere but on a sidecar.
var containerRestartPolicy = FieldID{"core/v1.Container", "restartPolicy"}

var gatesByField = sync.OnceValue(func() map[FieldID]string {
	names := map[FieldID]string{}
	for _, gate := range Gates {
		for _, field := range gate.fields {
			names[field] = gate.Name
		}
	}
	return names
})

// GatesOffByDefault returns the names of the gates that a version has off unless its operator says otherwise.
func GatesOffByDefault(v *version.Version) []string {
	var names []string
	for _, gate := range Gates {
		if v.Major() == 1 && v.Minor() <= gate.offUntil {
			names = append(names, gate.Name)
		}
	}
	return names
}

// Probe returns a pod spec for a dry run. If the server accepts it and the answer is not one that
// [Gate.IsUsedIn], the gate is off. A server that has the gate on may refuse it as invalid.
func (g Gate) Probe() *jsontree.Node { return jsontree.MustParse(g.probe) }

// IsUsedIn reports whether a pod spec has the field by which the gate is probed.
func (g Gate) IsUsedIn(spec *jsontree.Node) bool {
	found := false
	ShapeOf(schema.Builtin(Pod.Group, Pod.Kind), "").Field("spec").walk(spec, nil, func(at Shape, _ []string, _ *jsontree.Node) {
		found = found || at.field == g.fields[0]
	})
	return found
}
