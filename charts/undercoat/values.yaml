# Cluster templates, as a map from name to spec. They lie beneath the ClusterBaseTemplates in the
# cluster, and a change takes effect without a restart. For example:
#   templates:
#     web:
#       template:
#         spec: {terminationGracePeriodSeconds: 90}
templates: {}

# The name that an override's clusterName is compared with.
clusterName: ""
# The labels that an override's clusterSelector is matched against.
clusterLabels: {}

# Namespaces where no template's match applies. Undercoat's own is always one.
excludeNamespaces: [kube-system]

image:
  # Build the image from the Dockerfile, push it, and name it here.
  repository: undercoat
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Every replica serves requests; one of them writes status and registration.
replicas: 2

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 256Mi}

ports:
  # Private GKE clusters let the API server reach 10250 without a firewall rule.
  webhook: 10250
  metrics: 8080
  health: 8081

service:
  # The port at which the API server calls the Service.
  port: 443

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
