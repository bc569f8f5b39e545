apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: an existing value is extended
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: own
      labels: {example.com/runtime: java}
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
        env:
        - {name: JAVA_TOOL_OPTIONS, value: -Xmx512m}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: own
        labels: {example.com/runtime: java}
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          env:
          - {name: JAVA_TOOL_OPTIONS, value: -Xmx512m}
          - {name: JAVA_TOOL_OPTIONS, value: "$(JAVA_TOOL_OPTIONS) -XX:+ExitOnOutOfMemoryError"}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a container with no value starts from an empty one
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: none
      labels: {example.com/runtime: java}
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
        labels: {example.com/runtime: java}
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          env:
          - {name: JAVA_TOOL_OPTIONS, value: ""}
          - {name: JAVA_TOOL_OPTIONS, value: "$(JAVA_TOOL_OPTIONS) -XX:+ExitOnOutOfMemoryError"}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a value from a ConfigMap is extended
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: value-from
      labels: {example.com/runtime: java}
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
        env:
        - name: JAVA_TOOL_OPTIONS
          valueFrom:
            configMapKeyRef: {name: jvm, key: options}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: value-from
        labels: {example.com/runtime: java}
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          env:
          - name: JAVA_TOOL_OPTIONS
            valueFrom:
              configMapKeyRef: {name: jvm, key: options}
          - {name: JAVA_TOOL_OPTIONS, value: "$(JAVA_TOOL_OPTIONS) -XX:+ExitOnOutOfMemoryError"}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a value from envFrom is hidden
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: env-from
      labels: {example.com/runtime: java}
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
        envFrom: [{configMapRef: {name: settings}}]
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: env-from
        labels: {example.com/runtime: java}
      spec:
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          envFrom: [{configMapRef: {name: settings}}]
          env:
          - {name: JAVA_TOOL_OPTIONS, value: ""}
          - {name: JAVA_TOOL_OPTIONS, value: "$(JAVA_TOOL_OPTIONS) -XX:+ExitOnOutOfMemoryError"}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: an init container gets the option and the proxy does not
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: meshed
      labels: {example.com/runtime: java}
    spec:
      initContainers:
      - name: migrate
        image: registry.example.com/migrate:3
        env:
        - {name: JAVA_TOOL_OPTIONS, value: -Xmx512m}
      containers:
      - name: app
        image: registry.example.com/shop:1.4
      - name: istio-proxy
        image: registry.example.com/proxy:1
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: meshed
        labels: {example.com/runtime: java}
      spec:
        initContainers:
        - name: migrate
          image: registry.example.com/migrate:3
          env:
          - {name: JAVA_TOOL_OPTIONS, value: -Xmx512m}
          - {name: JAVA_TOOL_OPTIONS, value: "$(JAVA_TOOL_OPTIONS) -XX:+ExitOnOutOfMemoryError"}
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          env:
          - {name: JAVA_TOOL_OPTIONS, value: ""}
          - {name: JAVA_TOOL_OPTIONS, value: "$(JAVA_TOOL_OPTIONS) -XX:+ExitOnOutOfMemoryError"}
        - name: istio-proxy
          image: registry.example.com/proxy:1
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a copy of an admitted Pod does not get the option twice
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: copy
      labels: {example.com/runtime: java}
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
        env:
        - {name: JAVA_TOOL_OPTIONS, value: -Xmx512m}
        - {name: JAVA_TOOL_OPTIONS, value: "$(JAVA_TOOL_OPTIONS) -XX:+ExitOnOutOfMemoryError"}
  expect:
    unchanged: true
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a Pod without the label is left alone
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: unlabelled
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
        env:
        - {name: JAVA_TOOL_OPTIONS, value: -Xmx512m}
  expect:
    unchanged: true
