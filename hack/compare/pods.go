package main

import (
	"encoding/json"
	"maps"

	"github.com/undercoat-dev/undercoat/test/laws/draw"
	"github.com/undercoat-dev/undercoat/test/replay"
)

// tree is a JSON object.
type tree = map[string]any

// child returns the map at a key, which it adds if it is missing.
func child(parent tree, key string) tree {
	object, ok := parent[key].(tree)
	if !ok {
		object = tree{}
		parent[key] = object
	}
	return object
}

func fillIn(object, defaults tree) {
	for key, value := range defaults {
		if object[key] == nil {
			object[key] = value
		}
	}
}

func appendTo(object tree, key string, item tree) {
	list, _ := object[key].([]any)
	object[key] = append(list, item)
}

// addServerDefaults adds the commonest of what an API server fills in before it calls a webhook.
func addServerDefaults(pod tree) {
	const tokenVolume = "kube-api-access-xxxxx"
	spec := child(pod, "spec")
	fillIn(spec, tree{
		"restartPolicy": "Always", "terminationGracePeriodSeconds": 30, "dnsPolicy": "ClusterFirst", "securityContext": tree{},
		"serviceAccountName": "default", "schedulerName": "default-scheduler", "enableServiceLinks": true,
		"priority": 0, "preemptionPolicy": "PreemptLowerPriority",
	})
	spec["serviceAccount"] = spec["serviceAccountName"]
	for _, key := range []string{"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"} {
		appendTo(spec, "tolerations", tree{"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300})
	}
	appendTo(spec, "volumes", tree{"name": tokenVolume, "projected": tree{
		"defaultMode": 0o644, "sources": []any{tree{"serviceAccountToken": tree{"expirationSeconds": 3607, "path": "token"}}},
	}})
	for _, container := range draw.Containers(spec) {
		fillIn(container, tree{
			"imagePullPolicy": "IfNotPresent", "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
		})
		appendTo(container, "volumeMounts", tree{"name": tokenVolume, "readOnly": true, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"})
		if resources := child(container, "resources"); resources["limits"] != nil {
			fillIn(child(resources, "requests"), maps.Clone(child(resources, "limits")))
		}
	}
}

// creation returns the call by which an API server asks about a new Pod.
func creation(pod tree, namespace string) (replay.Call, error) {
	child(pod, "metadata")["namespace"] = namespace
	review, err := json.Marshal(tree{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": tree{
		"uid": "00000000-0000-4000-8000-000000000000", "operation": "CREATE", "userInfo": tree{"username": "author"},
		"kind": tree{"group": "", "version": "v1", "kind": "Pod"}, "resource": tree{"group": "", "version": "v1", "resource": "pods"},
		"name": child(pod, "metadata")["name"], "namespace": namespace, "object": pod,
	}})
	return replay.Call{Path: replay.MutatePath, Review: string(review)}, err
}
