apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: every term gets the requirement
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: two-terms
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: topology.kubernetes.io/zone, operator: In, values: [eu-1a]}
            - matchExpressions:
              - {key: kubernetes.io/arch, operator: In, values: [arm64]}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: two-terms
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - {key: topology.kubernetes.io/zone, operator: In, values: [eu-1a]}
                - {key: example.com/pool, operator: NotIn, values: [reserved]}
              - matchExpressions:
                - {key: kubernetes.io/arch, operator: In, values: [arm64]}
                - {key: example.com/pool, operator: NotIn, values: [reserved]}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a Pod with no affinity gets one term
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: none
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: none
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - {key: example.com/pool, operator: NotIn, values: [reserved]}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: preferences stay as they are
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: preferences
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 10
            preference:
              matchExpressions:
              - {key: topology.kubernetes.io/zone, operator: In, values: [eu-1a]}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: preferences
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 10
              preference:
                matchExpressions:
                - {key: topology.kubernetes.io/zone, operator: In, values: [eu-1a]}
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - {key: example.com/pool, operator: NotIn, values: [reserved]}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a term with only matchFields gets it too
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: fields
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchFields:
              - {key: metadata.name, operator: In, values: [node-1]}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: fields
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchFields:
                - {key: metadata.name, operator: In, values: [node-1]}
                matchExpressions:
                - {key: example.com/pool, operator: NotIn, values: [reserved]}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: the Pod's own requirement for the same label stays
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: same-key
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: example.com/pool, operator: In, values: [reserved, general]}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: same-key
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - {key: example.com/pool, operator: In, values: [reserved, general]}
                - {key: example.com/pool, operator: NotIn, values: [reserved]}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a term that has the requirement does not get it twice
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: has-it
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: example.com/pool, operator: NotIn, values: [reserved]}
              - {key: topology.kubernetes.io/zone, operator: In, values: [eu-1a]}
            - matchExpressions:
              - {key: kubernetes.io/arch, operator: In, values: [arm64]}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: has-it
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - {key: example.com/pool, operator: NotIn, values: [reserved]}
                - {key: topology.kubernetes.io/zone, operator: In, values: [eu-1a]}
              - matchExpressions:
                - {key: kubernetes.io/arch, operator: In, values: [arm64]}
                - {key: example.com/pool, operator: NotIn, values: [reserved]}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: an empty term still matches no node
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: empty-term
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - {}
            - matchExpressions:
              - {key: topology.kubernetes.io/zone, operator: In, values: [eu-1a]}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: empty-term
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - {}
              - matchExpressions:
                - {key: topology.kubernetes.io/zone, operator: In, values: [eu-1a]}
                - {key: example.com/pool, operator: NotIn, values: [reserved]}
---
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
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchFields:
              - {key: metadata.name, operator: In, values: [node-1]}
  expect:
    unchanged: true
