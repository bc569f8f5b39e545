# Prometheus alert rules. The chart narrows the job selector to its own release.
groups:
- name: undercoat
  rules:
  - alert: UndercoatDown
    expr: absent(up{job="undercoat"} == 1)
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No replica of Undercoat answers.
      description: Objects that need a template are refused. Look at the Pods of its Deployment.
  - alert: UndercoatOverloaded
    expr: sum by (namespace) (rate(undercoat_requests_total{job="undercoat",result="overloaded"}[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Undercoat turns requests away.
      description: Too many large requests are in flight. Add replicas.
  - alert: UndercoatReplicaBehind
    expr: sum by (namespace, pod) (rate(undercoat_requests_behind_total{job="undercoat"}[2m])) > 0
    for: 3m
    labels: {severity: critical}
    annotations:
      summary: The replica {{ $labels.pod }} lacks a policy, and refuses objects.
      description: Its watches of the API server do not deliver. Look at its log and its network, or delete the Pod.
  - alert: UndercoatPanicked
    expr: sum by (namespace) (increase(undercoat_requests_total{job="undercoat",result="panic"}[15m])) > 0
    labels: {severity: warning}
    annotations:
      summary: Undercoat refused a request because of a bug.
      description: Please report the stack trace in its log.
  - alert: UndercoatSlow
    expr: histogram_quantile(0.99, sum by (namespace, le) (rate(undercoat_request_duration_seconds_bucket{job="undercoat"}[5m]))) > 0.5
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: One request in a hundred takes Undercoat over half a second.
      description: Look for CPU throttling and for costly computed values.
  - alert: UndercoatTemplatesNotReady
    expr: max by (namespace) (undercoat_templates{job="undercoat",ready="false"}) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: "{{ $value }} templates are not Ready."
      description: Objects that name them are refused. `kubectl get undercoat -A` shows which.
  - alert: UndercoatTemplatesRejected
    expr: max by (namespace, source) (undercoat_templates_rejected{job="undercoat"}) == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: The newest templates from the {{ $labels.source }} are not in force.
      description: They are bad, or would switch a policy off, so the last good ones stay. Undercoat's log and `undercoat doctor` say what to fix.
  - alert: UndercoatMutationOff
    expr: max by (namespace) (undercoat_mutation_off{job="undercoat"}) == 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Undercoat is switched off.
      description: Objects are created and updated without their templates until the annotation undercoat.dev/off is removed from the MutatingWebhookConfiguration.
  - alert: UndercoatCertificateExpiring
    expr: min by (namespace, certificate) (undercoat_certificate_expiry_timestamp_seconds{job="undercoat"} > 0) - time() < 3 * 86400
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: Undercoat's {{ $labels.certificate }} certificate expires within three days.
      description: It was not renewed. Look at Undercoat's log, or at whatever issues the certificate.
