package compile

import "testing"

func TestMistakesInAManifestOnTop(t *testing.T) {
	onTop := func(manifest string) string { return "overrides: [{template: " + manifest + "}]" }
	const glob = `template: {spec: {containers: [{name: "a-*", image: i}]}}`
	checkMistakes(t, []mistake{
		{name: "a manifest as kubectl prints it", spec: onTop(`{apiVersion: v1, kind: Pod, metadata: {creationTimestamp: null}, spec: {hostname: h}}`)},
		{name: "a star among debug containers", spec: onTop(`{spec: {ephemeralContainers: [{name: "*", tty: true}]}}`)},
		{name: "a whole debug container", spec: onTop(`{spec: {ephemeralContainers: [{name: a, image: i}]}}`), problem: "cannot be added when a Pod is created"},
		{name: "a null", spec: onTop(`{spec: {hostname: null}}`),
			warning: "spec.overrides[0].template.spec.hostname: is null, which counts as absent and deletes nothing: use patch with op: remove"},
		{name: "an empty list", spec: onTop(`{spec: {containers: [{name: app, args: []}]}}`), warning: "containers[0].args: is an empty list"},
		{name: "an empty manifest", spec: onTop(`{}`), warning: "is empty"},
		{name: "an empty entry", spec: `overrides: [{clusterName: a}]`, warning: "spec.overrides[0]: changes nothing"},
		{name: "a glob that every object gets", spec: `overrides: [{` + glob + `}]`, problem: "not as a glob"},
		{name: "a glob for another cluster", spec: `overrides: [{clusterName: far, ` + glob + `}]`, warning: "not as a glob"},
		{name: "a field that the schema lacks in an expression", spec: "goTemplate: true, " + onTop(`{spec: {hostname: "{{ .object.spec.nme }}"}}`), warning: "nme"},
		{name: "a field that the schema lacks in text", spec: `goTemplate: true, overrides: [{templateText: "spec: {hostnme: h}"}]`, problem: "spec.overrides[0].templateText"},
		{name: "text that does not parse", spec: `goTemplate: true, overrides: [{templateText: "{{ if }}"}]`, problem: "spec.overrides[0].templateText"},
		{name: "a field that one version drops", spec: forFleet + onTop(`{spec: {size: 1}}`), warning: "spec.size is left out: Fleet v1 has no such field"},
	})
}
