package kube

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// defaultRule is what the API server puts in a field that is not set, before any webhook runs.
type defaultRule struct {
	// value takes the map that holds the field, and returns nil where there is no default.
	value func(parent *jsontree.Node) *jsontree.Node
	// derived is set when the value depends on other fields, so that it can go stale.
	derived bool
	// kind limits the rule to objects of one kind, where the type also appears in others.
	kind string
}

func always(json string) defaultRule {
	value := jsontree.MustParse(json)
	return defaultRule{value: func(*jsontree.Node) *jsontree.Node { return value }}
}

// either defaults to one of two values, of which the second may be "" for none.
func either(test func(parent *jsontree.Node) bool, then, otherwise string) defaultRule {
	first, second := jsontree.MustParse(then), (*jsontree.Node)(nil)
	if otherwise != "" {
		second = jsontree.MustParse(otherwise)
	}
	return defaultRule{derived: true, value: func(parent *jsontree.Node) *jsontree.Node {
		if test(parent) {
			return first
		}
		return second
	}}
}

func (r defaultRule) onlyIn(kind string) defaultRule {
	r.kind = kind
	return r
}

func having(key string) func(*jsontree.Node) bool {
	return func(parent *jsontree.Node) bool { return !parent.Get(key).IsNull() }
}

func saying(key, value string) func(*jsontree.Node) bool {
	return func(parent *jsontree.Node) bool { return parent.Get(key).Text() == value }
}

func rolls(strategy *jsontree.Node) bool {
	return strategy.Get("type").IsNull() || strategy.Get("type").Text() == "RollingUpdate"
}

func followsLatest(key string) func(*jsontree.Node) bool {
	return func(parent *jsontree.Node) bool {
		image, _, pinned := strings.Cut(parent.Get(key).Text(), "@")
		if _, tag, tagged := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":"); tag != "latest" && (tagged || pinned) {
			return false
		}
		// A name that does not parse, such as one in capitals, gets IfNotPresent.
		repository := image[strings.IndexByte(image, '/')+1:]
		return image != "" && repository == strings.ToLower(repository) && !strings.ContainsAny(image, " ${}<>")
	}
}

// ReachableFromOutside reports whether a Service with this spec takes traffic from outside the cluster.
func ReachableFromOutside(service *jsontree.Node) bool {
	switch service.Get("type").Text() {
	case "LoadBalancer", "NodePort":
		return true
	case "ExternalName":
		return false
	}
	return service.Get("externalIPs").Len() > 0
}

// defaults come before the few that the built-in schemas carry. A test holds them against a real
// API server.
var defaults = map[FieldID]defaultRule{
	{PodSpecType, "dnsPolicy"}:                     always(`"ClusterFirst"`),
	{PodSpecType, "restartPolicy"}:                 always(`"Always"`),
	{PodSpecType, "schedulerName"}:                 always(`"default-scheduler"`),
	{PodSpecType, "securityContext"}:               always(`{}`),
	{PodSpecType, "terminationGracePeriodSeconds"}: always(`30`),
	{PodSpecType, "enableServiceLinks"}:            always(`true`).onlyIn("Pod"),

	{"core/v1.Container", "imagePullPolicy"}:          either(followsLatest("image"), `"Always"`, `"IfNotPresent"`),
	{"core/v1.Container", "terminationMessagePath"}:   always(`"/dev/termination-log"`),
	{"core/v1.Container", "terminationMessagePolicy"}: always(`"File"`),
	{"core/v1.Probe", "timeoutSeconds"}:               always(`1`),
	{"core/v1.Probe", "periodSeconds"}:                always(`10`),
	{"core/v1.Probe", "successThreshold"}:             always(`1`),
	{"core/v1.Probe", "failureThreshold"}:             always(`3`),
	{"core/v1.HTTPGetAction", "path"}:                 always(`"/"`),
	{"core/v1.HTTPGetAction", "scheme"}:               always(`"HTTP"`),
	{"core/v1.GRPCAction", "service"}:                 always(`""`),
	{"core/v1.ObjectFieldSelector", "apiVersion"}:     always(`"v1"`),
	{"core/v1.ResourceFieldSelector", "divisor"}:      always(`"0"`),

	{"core/v1.Volume", "emptyDir"}: either(func(volume *jsontree.Node) bool {
		return volume.With("emptyDir", nil).Len() == 1
	}, `{}`, ""),
	{"core/v1.ConfigMapVolumeSource", "defaultMode"}:               always(`420`),
	{"core/v1.DownwardAPIVolumeSource", "defaultMode"}:             always(`420`),
	{"core/v1.ProjectedVolumeSource", "defaultMode"}:               always(`420`),
	{"core/v1.SecretVolumeSource", "defaultMode"}:                  always(`420`),
	{"core/v1.HostPathVolumeSource", "type"}:                       always(`""`),
	{"core/v1.ServiceAccountTokenProjection", "expirationSeconds"}: always(`3600`),
	{"core/v1.ImageVolumeSource", "pullPolicy"}:                    either(followsLatest("reference"), `"Always"`, `"IfNotPresent"`),

	{"core/v1.ReplicationControllerSpec", "replicas"}: always(`1`),
	{"apps/v1.ReplicaSetSpec", "replicas"}:            always(`1`),

	{"apps/v1.DeploymentSpec", "replicas"}:                always(`1`),
	{"apps/v1.DeploymentSpec", "revisionHistoryLimit"}:    always(`10`),
	{"apps/v1.DeploymentSpec", "progressDeadlineSeconds"}: always(`600`),
	{"apps/v1.DeploymentSpec", "strategy"}:                always(`{}`),
	{"apps/v1.DeploymentStrategy", "type"}:                always(`"RollingUpdate"`),
	{"apps/v1.DeploymentStrategy", "rollingUpdate"}:       either(rolls, `{}`, ""),
	{"apps/v1.RollingUpdateDeployment", "maxSurge"}:       always(`"25%"`),
	{"apps/v1.RollingUpdateDeployment", "maxUnavailable"}: always(`"25%"`),

	{"apps/v1.DaemonSetSpec", "revisionHistoryLimit"}:    always(`10`),
	{"apps/v1.DaemonSetSpec", "updateStrategy"}:          always(`{}`),
	{"apps/v1.DaemonSetUpdateStrategy", "type"}:          always(`"RollingUpdate"`),
	{"apps/v1.DaemonSetUpdateStrategy", "rollingUpdate"}: either(rolls, `{}`, ""),
	{"apps/v1.RollingUpdateDaemonSet", "maxSurge"}:       always(`0`),
	{"apps/v1.RollingUpdateDaemonSet", "maxUnavailable"}: always(`1`),

	{"apps/v1.StatefulSetSpec", "serviceName"}:                                 always(`""`),
	{"apps/v1.StatefulSetSpec", "replicas"}:                                    always(`1`),
	{"apps/v1.StatefulSetSpec", "revisionHistoryLimit"}:                        always(`10`),
	{"apps/v1.StatefulSetSpec", "podManagementPolicy"}:                         always(`"OrderedReady"`),
	{"apps/v1.StatefulSetSpec", "updateStrategy"}:                              always(`{}`),
	{"apps/v1.StatefulSetSpec", "persistentVolumeClaimRetentionPolicy"}:        always(`{}`),
	{"apps/v1.StatefulSetUpdateStrategy", "type"}:                              always(`"RollingUpdate"`),
	{"apps/v1.StatefulSetUpdateStrategy", "rollingUpdate"}:                     either(rolls, `{}`, ""),
	{"apps/v1.RollingUpdateStatefulSetStrategy", "partition"}:                  always(`0`),
	{"apps/v1.RollingUpdateStatefulSetStrategy", "maxUnavailable"}:             always(`1`),
	{"apps/v1.StatefulSetPersistentVolumeClaimRetentionPolicy", "whenDeleted"}: always(`"Retain"`),
	{"apps/v1.StatefulSetPersistentVolumeClaimRetentionPolicy", "whenScaled"}:  always(`"Retain"`),

	{"batch/v1.JobSpec", "parallelism"}: always(`1`).onlyIn("Job"),
	// Not derived: to take it back would turn a Job that wrote completions: 1 into a work queue.
	{"batch/v1.JobSpec", "completions"}: {kind: "Job", value: either(func(job *jsontree.Node) bool {
		return job.Get("parallelism").IsNull() || job.Get("parallelism").Text() == "1"
	}, `1`, "").value},
	{"batch/v1.JobSpec", "backoffLimit"}:                          either(having("backoffLimitPerIndex"), `2147483647`, `6`).onlyIn("Job"),
	{"batch/v1.JobSpec", "completionMode"}:                        always(`"NonIndexed"`).onlyIn("Job"),
	{"batch/v1.JobSpec", "suspend"}:                               always(`false`).onlyIn("Job"),
	{"batch/v1.JobSpec", "manualSelector"}:                        always(`false`).onlyIn("Job"),
	{"batch/v1.JobSpec", "podReplacementPolicy"}:                  either(having("podFailurePolicy"), `"Failed"`, `"TerminatingOrFailed"`).onlyIn("Job"),
	{"batch/v1.PodFailurePolicyOnPodConditionsPattern", "status"}: always(`"True"`),
	{"batch/v1.CronJobSpec", "concurrencyPolicy"}:                 always(`"Allow"`),
	{"batch/v1.CronJobSpec", "suspend"}:                           always(`false`),
	{"batch/v1.CronJobSpec", "successfulJobsHistoryLimit"}:        always(`3`),
	{"batch/v1.CronJobSpec", "failedJobsHistoryLimit"}:            always(`1`),

	{"core/v1.ServiceSpec", "type"}:                          always(`"ClusterIP"`),
	{"core/v1.ServiceSpec", "sessionAffinity"}:               always(`"None"`),
	{"core/v1.ServiceSpec", "sessionAffinityConfig"}:         either(saying("sessionAffinity", "ClientIP"), `{"clientIP":{}}`, ""),
	{"core/v1.ServiceSpec", "externalTrafficPolicy"}:         either(ReachableFromOutside, `"Cluster"`, ""),
	{"core/v1.ServiceSpec", "allocateLoadBalancerNodePorts"}: either(saying("type", "LoadBalancer"), `true`, ""),
	{"core/v1.ServiceSpec", "internalTrafficPolicy"}: either(func(service *jsontree.Node) bool {
		return service.Get("type").Text() != "ExternalName"
	}, `"Cluster"`, ""),
	{"core/v1.ClientIPConfig", "timeoutSeconds"}: always(`10800`),
	{"core/v1.ServicePort", "targetPort"}:        {derived: true, value: func(port *jsontree.Node) *jsontree.Node { return port.Get("port") }},

	{"core/v1.PersistentVolumeClaimSpec", "volumeMode"}:               always(`"Filesystem"`),
	{"core/v1.PersistentVolumeSpec", "volumeMode"}:                    always(`"Filesystem"`),
	{"core/v1.PersistentVolumeSpec", "persistentVolumeReclaimPolicy"}: always(`"Retain"`),
	{"storage/v1.StorageClass", "reclaimPolicy"}:                      always(`"Delete"`),
	{"storage/v1.StorageClass", "volumeBindingMode"}:                  always(`"Immediate"`),

	{"core/v1.Secret", "type"}:                                    always(`"Opaque"`),
	{"scheduling/v1.PriorityClass", "preemptionPolicy"}:           always(`"PreemptLowerPriority"`),
	{"autoscaling/v1.HorizontalPodAutoscalerSpec", "minReplicas"}: always(`1`),
	{"autoscaling/v2.HorizontalPodAutoscalerSpec", "minReplicas"}: always(`1`),
	{"autoscaling/v2.HorizontalPodAutoscalerSpec", "metrics"}: always(
		`[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}]`),
	{"autoscaling/v2.HorizontalPodAutoscalerBehavior", "scaleUp"}: always(`{"stabilizationWindowSeconds":0,"selectPolicy":"Max","policies":[
		{"type":"Pods","value":4,"periodSeconds":15},{"type":"Percent","value":100,"periodSeconds":15}]}`),
	{"autoscaling/v2.HorizontalPodAutoscalerBehavior", "scaleDown"}: always(
		`{"selectPolicy":"Max","policies":[{"type":"Percent","value":100,"periodSeconds":15}]}`),
	{"autoscaling/v2.HPAScalingRules", "selectPolicy"}:         always(`"Max"`),
	{"discovery/v1.EndpointPort", "name"}:                      always(`""`),
	{"discovery/v1.EndpointPort", "protocol"}:                  always(`"TCP"`),
	{"networking/v1.IngressClassParametersReference", "scope"}: always(`"Cluster"`),
	{"networking/v1.NetworkPolicyPort", "protocol"}:            always(`"TCP"`),
	{"networking/v1.NetworkPolicySpec", "policyTypes"}: either(func(policy *jsontree.Node) bool {
		return policy.Get("egress").Len() > 0
	}, `["Ingress","Egress"]`, `["Ingress"]`),
	{"rbac/v1.RoleRef", "apiGroup"}: always(`"rbac.authorization.k8s.io"`),
	{"rbac/v1.Subject", "apiGroup"}: either(func(subject *jsontree.Node) bool {
		return subject.Get("kind").Text() != "ServiceAccount"
	}, `"rbac.authorization.k8s.io"`, ""),
}

// DefaultIn returns what the API server puts at this position of the given map, or nil.
func (s Shape) DefaultIn(parent *jsontree.Node) *jsontree.Node {
	if s.builtin {
		if rule, ok := defaults[s.field]; ok && (rule.kind == "" || rule.kind == s.kind) {
			return rule.value(parent)
		}
	}
	if s.served == nil {
		return nil
	}
	return s.served.Default
}

// DerivedDefaults returns the fields of a map here whose default depends on its other fields.
func (s Shape) DerivedDefaults() []string { return derivedDefaults[s.TypeName()] }

// derivedDefaults lists, by type, the fields whose default depends on others.
var derivedDefaults = func() map[string][]string {
	byType := map[string][]string{}
	for f, rule := range defaults {
		if rule.derived {
			byType[f.Owner] = append(byType[f.Owner], f.Name)
			slices.Sort(byType[f.Owner])
		}
	}
	return byType
}()
