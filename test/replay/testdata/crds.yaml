# Small stand-ins: three sandbox kinds, a kind with a schema, and one without.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sandboxes.agents.x-k8s.io, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: agents.x-k8s.io
  scope: Namespaced
  names: {kind: Sandbox, plural: sandboxes}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: batchsandboxes.sandbox.opensandbox.io}
spec:
  group: sandbox.opensandbox.io
  scope: Namespaced
  names: {kind: BatchSandbox, plural: batchsandboxes}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.sandbox.opensandbox.io}
spec:
  group: sandbox.opensandbox.io
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: blobs.test.example}
spec:
  group: test.example
  scope: Namespaced
  names: {kind: Blob, plural: blobs}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fleets.test.example}
spec:
  group: test.example
  scope: Namespaced
  names: {kind: Fleet, plural: fleets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              policy: {type: string, default: Retain, enum: [Retain, Delete]}
              size: {type: integer}
              resources:
                type: object
                properties:
                  limits: {type: object, additionalProperties: {x-kubernetes-int-or-string: true}}
                  requests: {type: object, additionalProperties: {x-kubernetes-int-or-string: true}}
              regions: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              steps: {type: array, items: {type: string}}
              selector:
                type: object
                properties:
                  matchLabels: {type: object, additionalProperties: {type: string}}
              groups:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name, size]
                  properties:
                    name: {type: string}
                    size: {type: integer}
                    weight: {type: integer, default: 1}
                    pod: {type: object, x-kubernetes-preserve-unknown-fields: true}
              shifts:
                type: array
                items:
                  type: object
                  properties:
                    id: {type: string}
                    hours: {type: integer}
---
# A pod spec whose env has keys, as in CRDs that are generated from recent Kubernetes types.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: runners.test.example}
spec:
  group: test.example
  scope: Namespaced
  names: {kind: Runner, plural: runners}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              containers:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    env:
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [name]
                      items:
                        type: object
                        required: [name]
                        properties:
                          name: {type: string}
                          value: {type: string}
                          valueFrom: {type: object, x-kubernetes-preserve-unknown-fields: true}
