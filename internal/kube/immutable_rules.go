package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// changeRules lists the fields of built-in kinds that an update cannot change freely. For one path,
// the last rule that holds counts. test/immutable holds the rows against a real API server.
//
// Where Kubernetes allows more than a Change can say, or only in its newest versions, the row is the
// stricter one. That holds back a template's value at worst, and never the author's own change.
var changeRules = map[runtimeschema.GroupKind][]changeRule{
	Pod: {
		{path: "metadata.annotations", keyPrefix: corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix, change: NoChange},
		{path: "spec", change: NoChange},
		{path: "spec.containers.*.image", change: AnyChange},
		{path: "spec.initContainers.*.image", change: AnyChange},
		{path: "spec.activeDeadlineSeconds", change: OnlyDecrease},
		{path: "spec.tolerations", change: OnlyAdditions},
		{path: "spec.tolerations.*.tolerationSeconds", change: AnyChange},
		// Gates can only be removed. They belong to controllers, so no update gets one from a template.
		{path: "spec.schedulingGates", change: AnyChange},
		{path: "spec.nodeSelector", change: OnlyAdditions, when: isGated},
		{path: "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution", change: AnyChange, when: isGated},
		{path: "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution", change: OnlySetOnce, when: isGated},
	},
	{Group: "batch", Kind: "Job"}: {
		{path: "spec.selector", change: NoChange},
		{path: "spec.completionMode", change: NoChange},
		{path: "spec.podFailurePolicy", change: NoChange},
		{path: "spec.successPolicy", change: NoChange},
		{path: "spec.backoffLimitPerIndex", change: NoChange},
		{path: "spec.managedBy", change: NoChange},
		{path: "spec.completions", change: NoChange},
		{path: "spec.completions", change: AnyChange, when: isElastic},
		{path: "spec.scheduling", change: NoChange},
		{path: "spec.scheduling.schedulingPolicy.gang.minCount", change: AnyChange},
		{path: "spec.template", change: NoChange},
		{path: "spec.template.metadata.labels", change: AnyChange, when: hasNeverStarted},
		{path: "spec.template.metadata.annotations", change: AnyChange, when: hasNeverStarted},
		{path: "spec.template.spec.nodeSelector", change: AnyChange, when: hasNeverStarted},
		{path: "spec.template.spec.tolerations", change: AnyChange, when: hasNeverStarted},
		{path: "spec.template.spec.schedulingGates", change: AnyChange, when: hasNeverStarted},
		{path: "spec.template.spec.affinity.nodeAffinity", change: AnyChange, when: hasNeverStarted},
	},
	{Group: "apps", Kind: "StatefulSet"}: {
		{path: "spec.selector", change: NoChange},
		selectedLabels,
		{path: "spec.serviceName", change: NoChange},
		{path: "spec.podManagementPolicy", change: NoChange},
		{path: "spec.volumeClaimTemplates", change: NoChange},
	},
	{Group: "apps", Kind: "Deployment"}:         {{path: "spec.selector", change: NoChange}, selectedLabels},
	{Group: "apps", Kind: "ReplicaSet"}:         {{path: "spec.selector", change: NoChange}, selectedLabels},
	{Group: "apps", Kind: "DaemonSet"}:          {{path: "spec.selector", change: NoChange}, selectedLabels},
	{Group: "apps", Kind: "ControllerRevision"}: {{path: "data", change: NoChange}},

	{Kind: "ConfigMap"}: {
		{path: "immutable", change: NoChange, when: isMarkedImmutable},
		{path: "data", change: NoChange, when: isMarkedImmutable},
		{path: "binaryData", change: NoChange, when: isMarkedImmutable},
	},
	{Kind: "Secret"}: {
		{path: "type", change: NoChange},
		{path: "immutable", change: NoChange, when: isMarkedImmutable},
		{path: "data", change: NoChange, when: isMarkedImmutable},
		{path: "stringData", change: NoChange, when: isMarkedImmutable},
	},
	{Kind: "ResourceQuota"}: {{path: "spec.scopes", change: NoChange}},
	{Kind: "Node"}: {
		{path: "spec.podCIDR", change: OnlySetOnce},
		{path: "spec.podCIDRs", change: OnlySetOnce},
		{path: "spec.providerID", change: OnlySetOnce},
		{path: "spec.externalID", change: NoChange},
	},
	{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"}:        {{path: "roleRef", change: NoChange}},
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"}: {{path: "roleRef", change: NoChange}},

	{Kind: "Service"}: {
		{path: "spec.clusterIP", change: OnlySetOnce, when: keepsClusterIP},
		{path: "spec.clusterIPs", change: OnlySetOnce, when: keepsClusterIP},
		{path: "spec.ipFamilies", change: OnlySetOnce, when: keepsAllocatedIP},
		{path: "spec.loadBalancerClass", change: NoChange, when: staysLoadBalancer},
		{path: "spec.healthCheckNodePort", change: NoChange, when: keepsHealthCheck},
	},
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}: {{path: "addressType", change: NoChange}},
	{Group: "networking.k8s.io", Kind: "IngressClass"}: {{path: "spec.controller", change: NoChange}},
	{Group: "networking.k8s.io", Kind: "IPAddress"}:    {{path: "spec.parentRef", change: NoChange}},
	{Group: "networking.k8s.io", Kind: "ServiceCIDR"}:  {{path: "spec.cidrs", change: NoChange}},

	{Kind: "PersistentVolumeClaim"}: {
		{path: "metadata.annotations", keyPrefix: corev1.BetaStorageClassAnnotation, change: NoChange},
		{path: "spec", change: NoChange},
		{path: "spec.volumeName", change: OnlySetOnce},
		{path: "spec.storageClassName", change: OnlySetOnce, when: lacksClassAnnotation},
		{path: "spec.resources.requests.storage", change: OnlyIncrease, when: isBoundWithClass},
		{path: "spec.volumeAttributesClassName", change: AnyChange, when: isBound},
	},
	{Kind: "PersistentVolume"}: {
		// Most fields of the spec are the sources of a volume, none of which can change.
		{path: "spec", change: NoChange},
		{path: "spec.accessModes", change: AnyChange},
		{path: "spec.capacity", change: AnyChange},
		{path: "spec.claimRef", change: AnyChange},
		{path: "spec.mountOptions", change: AnyChange},
		{path: "spec.persistentVolumeReclaimPolicy", change: AnyChange},
		{path: "spec.storageClassName", change: AnyChange},
		{path: "spec.volumeAttributesClassName", change: AnyChange},
		{path: "spec.nodeAffinity", change: OnlySetOnce},
		{path: "spec.csi.controllerExpandSecretRef", change: OnlySetOnce},
	},
	{Group: "storage.k8s.io", Kind: "StorageClass"}: {
		{path: "provisioner", change: NoChange},
		{path: "parameters", change: NoChange},
		{path: "reclaimPolicy", change: NoChange},
		{path: "volumeBindingMode", change: NoChange},
	},
	{Group: "storage.k8s.io", Kind: "VolumeAttributesClass"}: {
		{path: "driverName", change: NoChange},
		{path: "parameters", change: NoChange},
	},
	{Group: "storage.k8s.io", Kind: "CSIDriver"}: {
		{path: "spec.attachRequired", change: NoChange},
		{path: "spec.volumeLifecycleModes", change: NoChange},
	},
	{Group: "storage.k8s.io", Kind: "CSIStorageCapacity"}: {
		{path: "nodeTopology", change: NoChange},
		{path: "storageClassName", change: NoChange},
	},
	{Group: "storage.k8s.io", Kind: "CSINode"}: {
		{path: "spec.drivers.*.nodeID", change: NoChange},
		{path: "spec.drivers.*.topologyKeys", change: NoChange},
	},
	{Group: "storage.k8s.io", Kind: "VolumeAttachment"}: {{path: "spec", change: NoChange}},

	{Group: "node.k8s.io", Kind: "RuntimeClass"}: {{path: "handler", change: NoChange}},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}: {
		{path: "value", change: NoChange},
		{path: "preemptionPolicy", change: NoChange},
	},
	{Group: "scheduling.k8s.io", Kind: "Workload"}: {
		{path: "spec", change: NoChange},
		{path: "spec.podGroupTemplates.*.schedulingPolicy.gang.minCount", change: AnyChange},
	},
	{Group: "scheduling.k8s.io", Kind: "PodGroup"}: {
		{path: "spec", change: NoChange},
		{path: "spec.schedulingPolicy.gang.minCount", change: AnyChange},
	},
	{Group: "scheduling.k8s.io", Kind: "CompositePodGroup"}:   {{path: "spec", change: NoChange}},
	{Group: "resource.k8s.io", Kind: "ResourceClaim"}:         {{path: "spec", change: NoChange}},
	{Group: "resource.k8s.io", Kind: "ResourceClaimTemplate"}: {{path: "spec", change: NoChange}},
	{Group: "resource.k8s.io", Kind: "ResourceSlice"}: {
		{path: "spec.driver", change: NoChange},
		{path: "spec.nodeName", change: NoChange},
		{path: "spec.pool.name", change: NoChange},
	},
	{Group: "resource.k8s.io", Kind: "ResourcePoolStatusRequest"}: {{path: "spec", change: NoChange}},

	{Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"}: {{path: "spec", change: NoChange}},
	{Group: "certificates.k8s.io", Kind: "PodCertificateRequest"}:     {{path: "spec", change: NoChange}},
	{Group: "certificates.k8s.io", Kind: "ClusterTrustBundle"}:        {{path: "spec.signerName", change: NoChange}},
	{Group: "coordination.k8s.io", Kind: "LeaseCandidate"}:            {{path: "spec.leaseName", change: NoChange}},
	{Group: "lifecycle.k8s.io", Kind: "Eviction"}:                     {{path: "spec.target", change: NoChange}},
	{Group: "lifecycle.k8s.io", Kind: "EvictionRequest"}: {
		{path: "spec.target", change: NoChange},
		{path: "spec.requester", change: NoChange},
	},
	{Group: "storagemigration.k8s.io", Kind: "StorageVersionMigration"}: {{path: "spec", change: NoChange}},
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: {
		{path: "spec.group", change: NoChange},
		{path: "spec.names.plural", change: NoChange},
		{path: "spec.scope", change: NoChange, when: isEstablished},
		{path: "spec.names.kind", change: NoChange, when: isEstablished},
	},
	{Group: "events.k8s.io", Kind: "Event"}: {
		{path: "action", change: NoChange},
		{path: "eventTime", change: NoChange},
		{path: "note", change: NoChange},
		{path: "reason", change: NoChange},
		{path: "regarding", change: NoChange},
		{path: "related", change: NoChange},
		{path: "reportingController", change: NoChange},
		{path: "reportingInstance", change: NoChange},
		{path: "type", change: NoChange},
		{path: "deprecatedCount", change: NoChange},
		{path: "deprecatedFirstTimestamp", change: NoChange},
		{path: "deprecatedLastTimestamp", change: NoChange},
		{path: "deprecatedSource", change: NoChange},
	},
}

// selectedLabels holds the labels that a workload's selector asks for. The selector cannot change, and
// must go on matching the pod template.
var selectedLabels = changeRule{path: "spec.template.metadata.labels", keys: selectorKeys, change: NoChange}

func selectorKeys(stored *jsontree.Node) []string {
	var keys []string
	for _, label := range stored.At("spec", "selector", "matchLabels").Members() {
		keys = append(keys, label.Key)
	}
	return keys
}

func isGated(stored, _ *jsontree.Node) bool { return stored.At("spec", "schedulingGates").Len() > 0 }

// hasNeverStarted holds for a Job that has been suspended since it was created.
func hasNeverStarted(stored, _ *jsontree.Node) bool {
	return stored.At("spec", "suspend").IsTrue() && stored.At("status", "startTime").IsNull()
}

// isElastic holds for an indexed Job whose completions and parallelism move together.
func isElastic(_, updated *jsontree.Node) bool {
	spec := updated.Get("spec")
	completions := spec.Get("completions")
	return spec.Get("completionMode").Text() == "Indexed" && !completions.IsNull() && jsontree.Equal(completions, spec.Get("parallelism"))
}

func isMarkedImmutable(stored, _ *jsontree.Node) bool { return stored.Get("immutable").IsTrue() }

func isBound(stored, _ *jsontree.Node) bool { return stored.At("status", "phase").Text() == "Bound" }

// isBoundWithClass holds for a claim that can grow if its class allows that, which the claim does not say.
func isBoundWithClass(stored, updated *jsontree.Node) bool {
	hasClass := stored.At("spec", "storageClassName").Text() != "" || !lacksClassAnnotation(stored, updated)
	return hasClass && isBound(stored, updated)
}

func lacksClassAnnotation(stored, _ *jsontree.Node) bool {
	return stored.At("metadata", "annotations", corev1.BetaStorageClassAnnotation).IsNull()
}

func keepsClusterIP(stored, updated *jsontree.Node) bool {
	return stored.At("spec", "type").Text() != "ExternalName" && updated.At("spec", "type").Text() != "ExternalName"
}

// keepsAllocatedIP leaves out a headless Service, which has no address that could fix its family.
func keepsAllocatedIP(stored, updated *jsontree.Node) bool {
	return keepsClusterIP(stored, updated) && stored.At("spec", "clusterIP").Text() != corev1.ClusterIPNone
}

func staysLoadBalancer(stored, updated *jsontree.Node) bool {
	return bothSay(stored, updated, "type", "LoadBalancer")
}

func keepsHealthCheck(stored, updated *jsontree.Node) bool {
	return staysLoadBalancer(stored, updated) && bothSay(stored, updated, "externalTrafficPolicy", "Local")
}

// bothSay reports whether a field of the spec has this value before and after the update.
func bothSay(stored, updated *jsontree.Node, field, value string) bool {
	return stored.At("spec", field).Text() == value && updated.At("spec", field).Text() == value
}

func isEstablished(stored, _ *jsontree.Node) bool {
	return slices.ContainsFunc(stored.At("status", "conditions").Items(), func(condition *jsontree.Node) bool {
		return condition.Get("type").Text() == "Established" && condition.Get("status").Text() == "True"
	})
}
