# Takes hostPath volumes out of Pods, and their mounts too, without which the Pod would be invalid.
# List the namespaces of your node agents. The Pod of kubectl debug node/NAME also loses its /host.
# To refuse such Pods instead, use Pod Security admission.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: remove-hostpath
spec:
  match:
    namespaces: ["!kube-*", "!node-agents"]
  overrides:
  - patch:
    # The mounts go first, while the volumes still show which of them are hostPaths.
    - op: remove
      path: /spec/initContainers/*/volumeMounts/*
      where: &mounts-a-host-path >-
        object.spec.?volumes.orValue([]).exists(v, v.name == item.name && has(v.hostPath))
    - op: remove
      path: /spec/containers/*/volumeMounts/*
      where: *mounts-a-host-path
    # A debug container comes later, when the volume that it asks for is already gone.
    - op: remove
      path: /spec/ephemeralContainers/*/volumeMounts/*
      where: >-
        !object.spec.?volumes.orValue([]).exists(v, v.name == item.name && !has(v.hostPath))
    - op: remove
      path: /spec/volumes/*
      where: has(item.hostPath)
