package kube

import (
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// The schema gives an ephemeral container all fields of a container, and the API server refuses these.
var (
	// NotInDebugContainer are the fields that an ephemeral container cannot have.
	NotInDebugContainer = []string{
		"ports", "resources", "resizePolicy", "restartPolicy", "restartPolicyRules",
		"lifecycle", "livenessProbe", "readinessProbe", "startupProbe",
	}
	// NotInDebugMount are the fields that its volume mounts cannot have.
	NotInDebugMount = []string{"subPath", "subPathExpr"}
)

// checkDebugContainers lets a template only fill in the containers that kubectl debug adds to a Pod.
func checkDebugContainers(at Shape, list *jsontree.Node, _ func(*jsontree.Node) bool) (problems []schema.Problem) {
	report := func(message string, path ...string) {
		problems = append(problems, schema.Problem{Path: path, Message: message})
	}
	if origin := list.Origin(); origin != nil && origin.Override {
		report("cannot be set when a Pod is created: to change what kubectl debug adds, use a path under /spec/ephemeralContainers/*")
		return problems
	}
	if !at.builtin || at.kind != Pod.Kind {
		report("reaches a debug container only from a template for Pods: move it to one")
		return problems
	}
	for i, container := range list.Items() {
		index := strconv.Itoa(i)
		if container.Get("name").Text() != Star && container.Get("image") != nil {
			report(`cannot be added when a Pod is created: use containers, or name: "*" to fill in what kubectl debug adds`, index)
		}
		for _, field := range NotInDebugContainer {
			if container.Get(field) != nil {
				report("is not allowed in an ephemeral container: delete it", index, field)
			}
		}
		for j, mount := range container.Get("volumeMounts").Items() {
			for _, field := range NotInDebugMount {
				if mount.Get(field).Text() != "" {
					report("is not allowed in an ephemeral container: mount the whole volume", index, "volumeMounts", strconv.Itoa(j), field)
				}
			}
		}
	}
	return problems
}
