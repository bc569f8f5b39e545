package patch

import "github.com/undercoat-dev/undercoat/internal/kube"

// mergedLists are the lists that Kyverno merges item by item, each with its first key, or with none for
// a set of scalars. It replaces any other list whole. It has its schemas from kustomize, where they are
// those of Kubernetes 1.21, so it knows neither later fields nor custom kinds.
var mergedLists = map[kube.FieldID]string{
	{Owner: kube.PodSpecType, Name: "containers"}:                "name",
	{Owner: kube.PodSpecType, Name: "initContainers"}:            "name",
	{Owner: kube.PodSpecType, Name: "ephemeralContainers"}:       "name",
	{Owner: kube.PodSpecType, Name: "volumes"}:                   "name",
	{Owner: kube.PodSpecType, Name: "imagePullSecrets"}:          "name",
	{Owner: kube.PodSpecType, Name: "hostAliases"}:               "ip",
	{Owner: kube.PodSpecType, Name: "topologySpreadConstraints"}: "topologyKey",

	{Owner: "core/v1.Container", Name: "env"}:           "name",
	{Owner: "core/v1.Container", Name: "ports"}:         "containerPort",
	{Owner: "core/v1.Container", Name: "volumeMounts"}:  "mountPath",
	{Owner: "core/v1.Container", Name: "volumeDevices"}: "devicePath",

	{Owner: "core/v1.ServiceSpec", Name: "ports"}:          "port",
	{Owner: "core/v1.ServiceAccount", Name: "secrets"}:     "name",
	{Owner: "core/v1.NodeSpec", Name: "podCIDRs"}:          "",
	{Owner: "storage/v1.CSINodeSpec", Name: "drivers"}:     "name",
	{Owner: "meta/v1.ObjectMeta", Name: "finalizers"}:      "",
	{Owner: "meta/v1.ObjectMeta", Name: "ownerReferences"}: "uid",

	{Owner: "admissionregistration/v1.MutatingWebhookConfiguration", Name: "webhooks"}:   "name",
	{Owner: "admissionregistration/v1.ValidatingWebhookConfiguration", Name: "webhooks"}: "name",
}

func mergeKeyOf(list path) (key string, isMerged bool) {
	key, isMerged = mergedLists[list.shape().FieldID()]
	return key, isMerged && list[0].shape.IsBuiltin()
}
