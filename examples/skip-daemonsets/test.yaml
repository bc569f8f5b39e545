apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a DaemonSet's Pod is left alone
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      generateName: agent-
      ownerReferences:
      - apiVersion: apps/v1
        kind: DaemonSet
        name: agent
        uid: 3d5c9e14-62ab-4f07-8c31-b7a90e4d2f58
        controller: true
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    unchanged: true
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: so is the Pod of another group's DaemonSet
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      generateName: advanced-
      ownerReferences:
      - apiVersion: apps.kruise.io/v1alpha1
        kind: DaemonSet
        name: advanced
        uid: 3d5c9e14-62ab-4f07-8c31-b7a90e4d2f58
        controller: true
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    unchanged: true
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: the DaemonSet may be any of the owners
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: two-owners
      ownerReferences:
      - apiVersion: v1
        kind: ConfigMap
        name: settings
        uid: 81e7b0c6-49d2-4a3f-b5e8-0c6f2a9d7413
      - apiVersion: apps/v1
        kind: DaemonSet
        name: agent
        uid: 3d5c9e14-62ab-4f07-8c31-b7a90e4d2f58
        controller: true
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    unchanged: true
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a ReplicaSet's Pod gets the requests
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      generateName: shop-7d9f8c6b5-
      ownerReferences:
      - apiVersion: apps/v1
        kind: ReplicaSet
        name: shop-7d9f8c6b5
        uid: 3d5c9e14-62ab-4f07-8c31-b7a90e4d2f58
        controller: true
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        generateName: shop-7d9f8c6b5-
        ownerReferences:
        - apiVersion: apps/v1
          kind: ReplicaSet
          name: shop-7d9f8c6b5
          uid: 3d5c9e14-62ab-4f07-8c31-b7a90e4d2f58
          controller: true
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          resources:
            requests: {cpu: 250m, memory: 256Mi}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a Pod with no owner gets the requests
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: alone
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: alone
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          resources:
            requests: {cpu: 250m, memory: 256Mi}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a DaemonSet's pod template is left alone
spec:
  input:
    apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      name: agent
    spec:
      selector: {matchLabels: {app: agent}}
      template:
        metadata: {labels: {app: agent}}
        spec:
          containers:
          - name: app
            image: registry.example.com/shop:1.4
  expect:
    unchanged: true
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a Deployment's preview shows the requests
spec:
  input:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: shop
    spec:
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          containers:
          - name: app
            image: registry.example.com/shop:1.4
  expect:
    contains:
      spec:
        template:
          spec:
            containers: [{name: app, resources: {requests: {cpu: 250m, memory: 256Mi}}}]
