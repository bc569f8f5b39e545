package kube

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// These stand for what only a cluster can know. They never vary, so a preview does not either.
const (
	placeholderHash   = "xxxxxxxxxx"
	placeholderSuffix = "xxxxx"
	placeholderMinute = "00000000"
	placeholderUID    = "00000000-0000-0000-0000-000000000000"
)

var (
	ownersPath      = []string{"metadata", "ownerReferences"}
	tolerationsPath = []string{"spec", "tolerations"}
)

// PodMaker is the controller that makes Pods of a workload's pod template.
type PodMaker struct {
	// Account is the controller's service account in kube-system, and empty for an operator.
	Account string

	owner *jsontree.Node
	// tolerations are those that the controller adds to the pod template's.
	tolerations []*jsontree.Node
	// fields are what the controller sets in each Pod. A nil value is one that it does not copy.
	fields []podField
}

type podField struct {
	path  []string
	value *jsontree.Node
}

// PodMakerOf returns the controller of an object that holds a pod template, about to make its first Pod.
func PodMakerOf(workload *jsontree.Node) *PodMaker {
	metadata, spec := workload.Get("metadata"), workload.Get("spec")
	name := cmp.Or(metadata.Get("name").Text(), metadata.Get("generateName").Text()+placeholderSuffix)
	m := &PodMaker{}
	m.set(nil, "metadata", "name")
	m.set(nil, "metadata", "namespace")
	m.ownedBy(workload.Get("apiVersion").Text(), workload.Get("kind").Text(), name)
	switch KindOf(workload).GroupKind().String() {
	case "ReplicationController":
		m.Account = "replication-controller"
	case "ReplicaSet.apps":
		m.Account = "replicaset-controller"
	case "Deployment.apps":
		m.Account = "replicaset-controller"
		m.ownedBy("apps/v1", "ReplicaSet", name+"-"+placeholderHash)
		m.label(appsv1.DefaultDeploymentUniqueLabelKey, placeholderHash)
	case "DaemonSet.apps":
		m.forDaemonSet(spec.At("template", "spec"))
	case "StatefulSet.apps":
		m.forStatefulSet(name, spec)
	case "Job.batch":
		m.forJob(name, spec)
	case "CronJob.batch":
		m.forJob(name+"-"+placeholderMinute, spec.At("jobTemplate", "spec"))
	case "Sandbox.agents.x-k8s.io":
		m.set(jsontree.NewString(name), "metadata", "name")
		m.set(nil, "metadata", "generateName")
	}
	return m
}

func (m *PodMaker) forDaemonSet(podSpec *jsontree.Node) {
	m.Account = "daemon-set-controller"
	m.label(appsv1.ControllerRevisionHashLabelKey, placeholderHash)
	m.label("pod-template-generation", "1")

	written := podSpec.Get("tolerations").Items()
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			isWritten := func(own *jsontree.Node) bool {
				return own.TextOf("key") == key && own.TextOf("operator") == "Exists" && own.TextOf("effect") == string(effect)
			}
			if !slices.ContainsFunc(written, isWritten) {
				toleration := jsontree.FromStringMap(map[string]string{"key": key, "operator": "Exists", "effect": string(effect)})
				m.tolerations = append(m.tolerations, toleration)
			}
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if podSpec.Get("hostNetwork").IsTrue() {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	m.set(jsontree.NewArray(slices.Concat(written, m.tolerations)...), tolerationsPath...)
}

func (m *PodMaker) forStatefulSet(name string, spec *jsontree.Node) {
	first, _ := spec.At("ordinals", "start").Int()
	ordinal := strconv.FormatInt(first, 10)
	podName := name + "-" + ordinal
	m.Account = "statefulset-controller"
	m.set(jsontree.NewString(podName), "metadata", "name")
	m.set(jsontree.NewString(podName), "spec", "hostname")
	if service := spec.Get("serviceName").Text(); service != "" {
		m.set(jsontree.NewString(service), "spec", "subdomain")
	}
	m.label(appsv1.ControllerRevisionHashLabelKey, name+"-"+placeholderHash)
	m.label(appsv1.StatefulSetPodNameLabel, podName)
	m.label(appsv1.PodIndexLabel, ordinal)
}

func (m *PodMaker) forJob(name string, spec *jsontree.Node) {
	m.Account = "job-controller"
	m.ownedBy("batch/v1", "Job", name)
	if !spec.Get("manualSelector").IsTrue() {
		m.label(batchv1.JobNameLabel, name)
		m.label(batchv1.ControllerUidLabel, placeholderUID)
		m.label("job-name", name)
		m.label("controller-uid", placeholderUID)
	}
	if spec.Get("completionMode").Text() != string(batchv1.IndexedCompletion) {
		return
	}
	m.label(batchv1.JobCompletionIndexAnnotation, "0")
	m.set(jsontree.NewString("0"), "metadata", "annotations", batchv1.JobCompletionIndexAnnotation)
	m.set(jsontree.NewString(name+"-0-"), "metadata", "generateName")
	m.set(jsontree.NewString(name+"-0"), "spec", "hostname")
}

func (m *PodMaker) ownedBy(apiVersion, kind, name string) {
	owner := jsontree.FromStringMap(map[string]string{"apiVersion": apiVersion, "kind": kind, "name": name, "uid": placeholderUID})
	m.owner = owner.With("controller", jsontree.NewBool(true)).With("blockOwnerDeletion", jsontree.NewBool(true)).AsArrived()
	m.set(jsontree.NewArray(m.owner), ownersPath...)
	m.set(jsontree.NewString(name+"-"), "metadata", "generateName")
}

func (m *PodMaker) label(key, value string) {
	m.set(jsontree.NewString(value), "metadata", "labels", key)
}

func (m *PodMaker) set(value *jsontree.Node, path ...string) {
	m.fields = slices.DeleteFunc(m.fields, func(earlier podField) bool { return slices.Equal(earlier.path, path) })
	m.fields = append(m.fields, podField{path: path, value: value})
}

// Pod returns the Pod that the controller sends to the API server.
func (m *PodMaker) Pod(template *jsontree.Node) *jsontree.Node {
	pod := template.With("apiVersion", jsontree.NewString("v1")).With("kind", jsontree.NewString(Pod.Kind))
	for _, field := range m.fields {
		pod = pod.WithAt(field.path, field.value)
	}
	return pod
}

// Template undoes [PodMaker.Pod] on the admitted Pod, so that only what admission changed differs from the template.
func (m *PodMaker) Template(pod, template *jsontree.Node) *jsontree.Node {
	for _, field := range m.fields {
		if pod.At(field.path...) == field.value {
			pod = pod.WithAt(field.path, template.At(field.path...))
		}
	}
	// The controller's reference is still there if a template has added another.
	pod = pod.WithAt(ownersPath, pod.At(ownersPath...).MapItems(func(_ int, owner *jsontree.Node) *jsontree.Node {
		if owner.Base() == m.owner {
			return nil
		}
		return owner
	}))
	// So are its tolerations. One that an override has edited stays, to show that.
	pod = pod.WithAt(tolerationsPath, pod.At(tolerationsPath...).MapItems(func(_ int, toleration *jsontree.Node) *jsontree.Node {
		if slices.Contains(m.tolerations, toleration) {
			return nil
		}
		return toleration
	}))
	for _, path := range [][]string{{"metadata", "labels"}, {"metadata", "annotations"}, {"metadata"}, tolerationsPath, {"spec"}} {
		if now, written := pod.At(path...), template.At(path...); now.Len() == 0 && written.Len() == 0 {
			pod = pod.WithAt(path, written)
		}
	}
	return pod.With("apiVersion", template.Get("apiVersion")).With("kind", template.Get("kind"))
}
