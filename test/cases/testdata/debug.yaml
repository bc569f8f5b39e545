name: a template cannot add an ephemeral container
template: {spec: {ephemeralContainers: [{name: debug, image: sh}]}}
invalid: ["ephemeralContainers[0]", kubectl debug]
---
name: a debug container takes only the fields that Kubernetes allows it
template: {spec: {ephemeralContainers: [{name: "*", resources: {limits: {cpu: 1}}, volumeMounts: [{name: a, mountPath: /a, subPath: b}]}]}}
invalid: [resources, subPath, not allowed in an ephemeral container]
---
name: an override cannot set the list of ephemeral containers
templates: {t: {overrides: [{patch: [{path: /spec/ephemeralContainers, value: [{name: "*", tty: true}]}]}]}}
invalid: [/spec/ephemeralContainers/*]
---
name: a template for a workload cannot reach a debug container
templates: {t: {target: {group: apps, kind: Deployment}, template: {spec: {template: {spec: {ephemeralContainers: [{name: "*", tty: true}]}}}}}}
invalid: [template for Pods]
