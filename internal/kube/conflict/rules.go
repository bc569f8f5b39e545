package conflict

import "github.com/undercoat-dev/undercoat/internal/kube"

// rule looks at the map s.self, and calls s.conflict for each set of values that cannot all stay.
type rule interface {
	check(s *scope)
}

// ruleFunc is a rule that is written as a function.
type ruleFunc func(s *scope)

func (f ruleFunc) check(s *scope) { f(s) }

// rulesByType holds the rules by the built-in type that they look at. Within a type, the rules that
// remove the most come first, so that nothing is left out for the sake of a value that goes too.
var rulesByType = map[string][]rule{
	kube.PodSpecType:                             podRules,
	"core/v1.ResourceRequirements":               resourceRules,
	"core/v1.ConfigMap":                          configMapRules,
	"core/v1.Secret":                             secretRules,
	"meta/v1.ObjectMeta":                         metadataRules,
	"apps/v1.DeploymentSpec":                     deploymentRules,
	"apps/v1.DaemonSetSpec":                      daemonSetRules,
	"apps/v1.StatefulSetSpec":                    statefulSetRules,
	"apps/v1.ReplicaSetSpec":                     longRunningRules,
	"core/v1.ReplicationControllerSpec":          longRunningRules,
	"batch/v1.JobSpec":                           jobRules,
	"core/v1.ServiceSpec":                        serviceRules,
	"networking/v1.IngressSpec":                  ingressRules,
	"autoscaling/v1.HorizontalPodAutoscalerSpec": autoscalerRules,
	"autoscaling/v2.HorizontalPodAutoscalerSpec": autoscalerRules,
}
