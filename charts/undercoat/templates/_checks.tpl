{{/* Refuses the combinations of values that the schema cannot describe. */}}
{{- define "undercoat.checkValues" -}}
{{- $keys := list "undercoat.dev/template" -}}
{{- range .Values.annotationKeys -}}
{{- $keys = append $keys .key -}}
{{- end -}}
{{- range $keys -}}
{{- if hasKey ($.Values.podAnnotations | default dict) . -}}
{{- fail (printf "podAnnotations: remove %s, or Undercoat's Pods could not start unless one already runs" .) -}}
{{- end -}}
{{- end -}}

{{- $certificates := .Values.certificates -}}
{{- if and $certificates.certManager.enabled $certificates.existingSecret -}}
{{- fail "certificates: set certManager.enabled or existingSecret, not both" -}}
{{- end -}}
{{- if and $certificates.existingSecret (or $certificates.caLifetime $certificates.lifetime) -}}
{{- fail "certificates: remove caLifetime and lifetime, since whoever fills existingSecret decides them" -}}
{{- end -}}

{{- if and .Values.autoscaling.enabled (gt (int .Values.autoscaling.minReplicas) (int .Values.autoscaling.maxReplicas)) -}}
{{- fail "autoscaling: raise maxReplicas to minReplicas or more" -}}
{{- end -}}

{{- $ports := list (include "undercoat.webhookPort" . | int) (int .Values.ports.metrics) (int .Values.ports.health) -}}
{{- if ne (len (uniq $ports)) 3 -}}
{{- fail "ports: give webhook, metrics and health a port each" -}}
{{- end -}}
{{- if eq (int .Values.service.port) (int .Values.ports.metrics) -}}
{{- fail "service.port: choose another than ports.metrics, which the Service also has" -}}
{{- end -}}
{{- end -}}
