# Cluster templates, as a map from name to spec. They lie beneath the ClusterBaseTemplates in the
# cluster, and a change takes effect with the upgrade, without a restart. A bad one fails the
# upgrade, or leaves the last good templates in force. For example:
#   templates:
#     web:
#       template:
#         spec: {terminationGracePeriodSeconds: 90}
templates: {}
# Replicas watch the ConfigMap of these templates. With false they read only its mount, which a kubelet
# renews late, and nothing checks an upgrade. Set it to false before you run an image of 0.1.0 with this chart.
watchTemplates: true

# The name that an override's clusterName is compared with.
clusterName: ""
# The labels that an override's clusterSelector is matched against.
clusterLabels: {}

# Namespaces where no template's match applies. Undercoat's own is always one.
excludeNamespaces: [kube-system]

# Further annotations that name templates. `names` is a glob that limits which. For example:
#   - {key: opensandbox.io/extensions.template, names: "sandbox-*"}
annotationKeys: []
# Further kinds that take Pod templates, with the path to their pod template. For example:
#   - {group: example.com, kind: Workspace, path: spec.podTemplate}
sandboxKinds: []

# Let Undercoat get the workload that made a Pod, so that a value which its author wrote stays even
# if it equals the API server's default.
readOwners: true

# The ConfigMaps that the configMap generator may name. Undercoat gets the right to read only these.
#   - {namespace: platform, name: proxy}
readConfigMaps: []

webhook:
  # The API server calls mutating webhooks in the order of their configurations' names.
  # The name of the chart's other objects when empty.
  configurationName: ""
  # How long the API server waits for an answer, from 1 to 30.
  timeoutSeconds: 10
  # A replica that has not received a Fail policy yet waits for it or refuses, so that no object misses it.
  # Set this to false before you run an image of 0.1.0 with this chart.
  checkReplicas: true
  # Annotations of the two webhook configurations.
  annotations: {}

# By default Undercoat makes and rotates its own certificates.
certificates:
  # Lifetimes of the CA and of the serving certificate, such as 2160h. The issuer's default when empty.
  caLifetime: ""
  lifetime: ""
  # A Secret of your own in Undercoat's namespace, with tls.crt, tls.key and ca.crt.
  existingSecret: ""
  certManager:
    enabled: false
    # An issuer that fills in ca.crt, such as {kind: ClusterIssuer, name: internal}. The chart makes one when empty.
    issuerRef: {}

image:
  # `make publish` pushes the image, and a chart that names it here.
  repository: undercoat
  # The chart's appVersion when empty.
  tag: ""
  # Pins the image, as sha256:...
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Every replica serves requests; one of them writes status and registration.
replicas: 2
# A HorizontalPodAutoscaler in place of `replicas`. It needs the metrics server.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  # The average CPU use of a replica above which more are added.
  targetCPU: 500m
# How long a stopping replica keeps answering, while the Service forgets it.
drainSeconds: 5
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
# A constraint without a labelSelector selects Undercoat's Pods.
topologySpreadConstraints:
- {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
- {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
priorityClassName: ""

# GOMEMLIMIT follows the memory limit.
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 256Mi}

# The probes' timings, as in a Pod. A replica has five minutes to start, and the other two probes begin after that start.
startupProbe: {periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150}
readinessProbe: {periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 3}
livenessProbe: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}

# For an API server that cannot reach Pods' addresses, as on EKS with another network plugin.
# The webhook's port 10250, which the kubelet has there, becomes 10270.
hostNetwork: false

ports:
  # Private GKE clusters let the API server reach 10250 without a firewall rule.
  webhook: 10250
  metrics: 8080
  health: 8081

service:
  # The port at which the API server calls the Service.
  port: 443

networkPolicy:
  enabled: false
  # The peers that may reach the webhook and the metrics. Anyone when empty.
  webhookFrom: []
  metricsFrom: []
  # Egress rules, which must let Undercoat reach the API server. No limit when empty.
  egress: []

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's dashboard sidecar.
grafanaDashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

crds:
  # Turn this off if something else installs them, or to render what `kubectl delete` should remove.
  install: true

rbac:
  # Let the built-in roles admin and edit write BaseTemplates in their namespace, and view read them.
  # Let everyone who is signed in read ClusterBaseTemplates.
  aggregate: true

# Further arguments for `undercoat serve`.
extraArgs: []

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}

# The name of the chart's objects. By default the release's name, followed by "-undercoat" unless it holds that word.
fullnameOverride: ""
