package laws

// serverDefaults are the values in the themes of package draw that a plain create cannot tell from a default.
var serverDefaults = map[string]any{
	"terminationGracePeriodSeconds": 30.0,
	"dnsPolicy":                     "ClusterFirst",
	"restartPolicy":                 "Always",
	"enableServiceLinks":            true,
	"hostNetwork":                   false,
	"imagePullPolicy":               "IfNotPresent",
	"terminationMessagePath":        "/dev/termination-log",
	"periodSeconds":                 10.0,
}

// prerequisites are the objects that the themes of package draw name.
const prerequisites = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: builder, namespace: default}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: default}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 1, preemptionPolicy: Never}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
`
