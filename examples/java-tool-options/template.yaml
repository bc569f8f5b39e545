# Adds a JVM option in Pods labelled example.com/runtime=java, after those that a container has.
# The variable gets a second entry, in which the kubelet expands $(JAVA_TOOL_OPTIONS) to the first,
# so it also works with valueFrom.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: java-tool-options
spec:
  match:
    objectSelector:
      matchLabels: {example.com/runtime: java}
  skipContainers: [istio-proxy]
  template:
    spec:
      initContainers:
      # Without a first entry the reference would stay as text, and the JVM would not start.
      # This one hides a value from envFrom or from the image, so write such a value under env.
      - &start-empty
        name: "*"
        env: [{name: JAVA_TOOL_OPTIONS, value: ""}]
      containers:
      - *start-empty
  overrides:
  - template:
      spec:
        initContainers:
        - &extend
          name: "*"
          env: [{name: JAVA_TOOL_OPTIONS, value: "$(JAVA_TOOL_OPTIONS) -XX:+ExitOnOutOfMemoryError"}]
        containers:
        - *extend
