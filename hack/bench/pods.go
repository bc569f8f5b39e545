package main

import (
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

//go:embed testdata/pod.yaml
var podYAML []byte

// shape is a variation of the Pod in testdata.
type shape struct {
	containers, envEntries int
	params                 string
}

var (
	usualPod = shape{containers: 2}
	largePod = shape{containers: 20}
	// smallPod has one bare container, so that a million requests take little time.
	smallPod = shape{}
)

// grownShapes are two pairs, each a Pod and a multiple of it.
func (s sizes) grownShapes() []shape {
	return []shape{
		largePod, {containers: s.containers},
		{containers: 2, envEntries: s.envEntries / 10}, {containers: 2, envEntries: s.envEntries},
	}
}

// choosingPod picks the last of the computed policy's sets.
func (s sizes) choosingPod() shape {
	return shape{containers: 2, params: fmt.Sprintf("plan=plan-%d", s.sets-1)}
}

func (s shape) pod() *corev1.Pod {
	pod := &corev1.Pod{}
	if err := yaml.UnmarshalStrict(podYAML, pod); err != nil {
		panic(err) // the file is embedded
	}
	pod.Name += "-" + serialMark
	if s == smallPod {
		pod.Spec = corev1.PodSpec{Containers: []corev1.Container{{Name: "api", Image: pod.Spec.Containers[0].Image}}}
	}
	if s.params != "" {
		pod.Annotations["undercoat.dev/params"] = s.params
	}
	for i := 2; i < s.containers; i++ {
		container := pod.Spec.Containers[i%2].DeepCopy()
		container.Name += fmt.Sprint("-", i)
		container.Ports[0].Name += fmt.Sprint("-", i)
		container.Ports[0].ContainerPort = int32(10000 + i)
		pod.Spec.Containers = append(pod.Spec.Containers, *container)
	}
	first := &pod.Spec.Containers[0]
	for i := len(first.Env); i < s.envEntries; i++ {
		first.Env = append(first.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: fmt.Sprint(i)})
	}
	return pod
}
