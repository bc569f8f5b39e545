# Stand-ins for the sandbox platforms' CRDs: just enough for the API server to store their kinds.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sandboxes.agents.x-k8s.io}
spec:
  group: agents.x-k8s.io
  names: {kind: Sandbox, plural: sandboxes}
  scope: Namespaced
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sandboxtemplates.extensions.agents.x-k8s.io}
spec:
  group: extensions.agents.x-k8s.io
  names: {kind: SandboxTemplate, plural: sandboxtemplates}
  scope: Namespaced
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sandboxwarmpools.extensions.agents.x-k8s.io}
spec:
  group: extensions.agents.x-k8s.io
  names: {kind: SandboxWarmPool, plural: sandboxwarmpools}
  scope: Namespaced
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sandboxclaims.extensions.agents.x-k8s.io}
spec:
  group: extensions.agents.x-k8s.io
  names: {kind: SandboxClaim, plural: sandboxclaims}
  scope: Namespaced
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.sandbox.opensandbox.io}
spec:
  group: sandbox.opensandbox.io
  names: {kind: Pool, plural: pools}
  scope: Namespaced
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: batchsandboxes.sandbox.opensandbox.io}
spec:
  group: sandbox.opensandbox.io
  names: {kind: BatchSandbox, plural: batchsandboxes}
  scope: Namespaced
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
