package laws

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// kind is one kind of object that holds a Pod, or is one.
type kind struct {
	group, version, name, resource string
	// podPath leads to the pod template. It is empty for a Pod.
	podPath     []string
	hasReplicas bool
	// podSchema is the pod template's schema in a custom kind, and nil in a built-in one.
	podSchema tree
}

var (
	specTemplate    = []string{"spec", "template"}
	specPodTemplate = []string{"spec", "podTemplate"}

	typed      = schemaOf(reflect.TypeFor[corev1.PodTemplateSpec]())
	schemaless = tree{"x-kubernetes-preserve-unknown-fields": true}

	podKind = kind{version: "v1", name: "Pod", resource: "pods"}
	kinds   = []kind{
		podKind,
		{group: "batch", version: "v1", name: "Job", resource: "jobs", podPath: specTemplate},
		{group: "apps", version: "v1", name: "Deployment", resource: "deployments", podPath: specTemplate, hasReplicas: true},
		{group: "apps", version: "v1", name: "StatefulSet", resource: "statefulsets", podPath: specTemplate, hasReplicas: true},
		{group: "agents.x-k8s.io", version: "v1", name: "Sandbox", resource: "sandboxes", podPath: specPodTemplate, hasReplicas: true, podSchema: typed},
		{group: "extensions.agents.x-k8s.io", version: "v1", name: "SandboxTemplate", resource: "sandboxtemplates", podPath: specPodTemplate, podSchema: typed},
		{group: "sandbox.opensandbox.io", version: "v1", name: "BatchSandbox", resource: "batchsandboxes", podPath: specTemplate, hasReplicas: true, podSchema: schemaless},
		{group: "sandbox.opensandbox.io", version: "v1", name: "Pool", resource: "pools", podPath: specTemplate, podSchema: schemaless},
	}
)

func (k kind) isCustom() bool     { return k.podSchema != nil }
func (k kind) apiVersion() string { return path.Join(k.group, k.version) }

// url is that of the kind's objects in the default namespace.
func (k kind) url() string {
	root := "/apis"
	if k.group == "" {
		root = "/api"
	}
	return path.Join(root, k.apiVersion(), "namespaces/default", k.resource)
}

// around puts a Pod, or a part of one, where the kind has it.
func (k kind) around(pod tree) tree {
	object := clone(pod)
	for _, key := range slices.Backward(k.podPath) {
		object = tree{key: object}
	}
	return object
}

// manifest returns what an author writes to run the Pod as this kind.
func (k kind) manifest(name string, pod tree, templates ...string) tree {
	object := k.around(pod)
	object["apiVersion"], object["kind"] = k.apiVersion(), k.name
	metadata, spec, podTemplate := mapAt(object, "metadata"), mapAt(object, "spec"), mapAt(object, k.podPath...)
	metadata["name"], metadata["namespace"] = name, "default"
	if len(templates) > 0 {
		mapAt(metadata, "annotations")["undercoat.dev/template"] = strings.Join(templates, ", ")
	}
	mapAt(podTemplate, "metadata", "labels")["app"] = "shop"
	if k.hasReplicas {
		spec["replicas"] = 1.0
	}
	if k.group == "apps" {
		spec["selector"] = tree{"matchLabels": tree{"app": "shop"}}
	}
	if podSpec := mapAt(podTemplate, "spec"); k.name == "Job" && podSpec["restartPolicy"] == nil {
		podSpec["restartPolicy"] = "Never"
	}
	return object
}

// mapAt returns the map at a path, and makes what is missing.
func mapAt(object tree, keys ...string) tree {
	for _, key := range keys {
		if fields(object[key]) == nil {
			object[key] = tree{}
		}
		object = fields(object[key])
	}
	return object
}

// definition returns a custom kind's CRD.
func (k kind) definition() tree {
	spec := tree{k.podPath[1]: k.podSchema, "replicas": tree{"type": "integer", "default": 1}}
	schema := tree{"type": "object", "properties": tree{"spec": tree{"type": "object", "properties": spec}}}
	return tree{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": tree{"name": k.resource + "." + k.group},
		"spec": tree{
			"group": k.group, "scope": "Namespaced", "names": tree{"kind": k.name, "plural": k.resource},
			"versions": []any{tree{"name": k.version, "served": true, "storage": true, "schema": tree{"openAPIV3Schema": schema}}},
		},
	}
}

// schemaOf gives a Go type the sort of schema that a CRD generator does: typed throughout, with
// atomic lists, and with a few defaults.
func schemaOf(t reflect.Type) tree {
	switch t {
	case reflect.TypeFor[apiresource.Quantity](), reflect.TypeFor[intstr.IntOrString]():
		return tree{"x-kubernetes-int-or-string": true}
	case reflect.TypeFor[metav1.ObjectMeta]():
		texts := schemaOf(reflect.TypeFor[map[string]string]())
		return tree{"type": "object", "properties": tree{"labels": texts, "annotations": texts}}
	case reflect.TypeFor[[]corev1.ContainerPort]():
		port := schemaOf(t.Elem())
		port["required"], mapAt(port, "properties", "protocol")["default"] = []any{"containerPort"}, "TCP"
		return tree{"type": "array", "items": port, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": []any{"containerPort", "protocol"}}
	case reflect.TypeFor[corev1.LocalObjectReference]():
		return tree{"type": "object", "properties": tree{"name": tree{"type": "string", "default": ""}}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return tree{"type": "array", "items": schemaOf(t.Elem())}
	case reflect.Map:
		return tree{"type": "object", "additionalProperties": schemaOf(t.Elem())}
	case reflect.String:
		return tree{"type": "string"}
	case reflect.Bool:
		return tree{"type": "boolean"}
	case reflect.Struct:
		properties := tree{}
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				properties[name] = schemaOf(field.Type)
			} else {
				maps.Copy(properties, fields(schemaOf(field.Type)["properties"]))
			}
		}
		return tree{"type": "object", "properties": properties}
	}
	return tree{"type": "integer"}
}
