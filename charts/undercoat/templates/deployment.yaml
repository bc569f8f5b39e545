{{- include "undercoat.checkValues" . -}}
{{- $name := include "undercoat.name" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    {{- if .Values.hostNetwork }}
    # A further Pod would wait for a node whose ports are free.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels: {{- include "undercoat.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "undercoat.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      # The drain, the last request, and time to give up the Lease.
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds .Values.webhook.timeoutSeconds 15 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      securityContext: {{- include "undercoat.podSecurityContext" . | nindent 8 }}
      containers:
      - name: undercoat
        image: {{ include "undercoat.image" . | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - serve
        - --listen=:{{ include "undercoat.webhookPort" . }}
        - --metrics-listen=:{{ .Values.ports.metrics }}
        - --health-listen=:{{ .Values.ports.health }}
        - --namespace={{ .Release.Namespace }}
        - --service={{ $name }}
        - --service-port={{ .Values.service.port }}
        - --lease={{ $name }}
        - --webhook-configuration={{ include "undercoat.configurationName" . }}
        - --timeout={{ .Values.webhook.timeoutSeconds }}s
        - --drain={{ .Values.drainSeconds }}s
        {{- with include "undercoat.certSecret" . }}
        - --cert-secret={{ . }}
        {{- else }}
        - --ca-secret={{ $name }}-ca
        {{- with .Values.certificates.caLifetime }}
        - --ca-lifetime={{ . }}
        {{- end }}
        {{- with .Values.certificates.lifetime }}
        - --cert-lifetime={{ . }}
        {{- end }}
        {{- end }}
        - -t
        - /etc/undercoat/templates
        {{- if include "undercoat.watchesTemplates" . }}
        - --templates-configmap={{ $name }}-templates
        - {{ printf "--image=%s" (include "undercoat.image" .) | quote }}
        {{- end }}
        {{- with .Values.clusterName }}
        - {{ printf "--cluster-name=%s" . | quote }}
        {{- end }}
        {{- range $key, $value := .Values.clusterLabels }}
        - {{ printf "--cluster-label=%s=%s" $key $value | quote }}
        {{- end }}
        - {{ printf "--exclude-namespace=%s" (join "," .Values.excludeNamespaces) | quote }}
        {{- with include "undercoat.readConfigMaps" . }}
        - {{ printf "--read-configmap=%s" . | quote }}
        {{- end }}
        {{- range .Values.annotationKeys }}
        - {{ printf "--annotation=%s" (list .key .names | compact | join "=") | quote }}
        {{- end }}
        {{- range .Values.sandboxKinds }}
        - {{ printf "--sandbox-kind=%s.%s=%s" .kind .group .path | quote }}
        {{- end }}
        {{- if not (include "undercoat.readsOwners" .) }}
        - --read-owners=false
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        {{- with ((.Values.resources).limits).memory }}
        env:
        - name: GOMEMLIMIT
          {{- include "undercoat.goMemoryLimit" . | nindent 10 }}
        {{- end }}
        ports:
        - {name: webhook, containerPort: {{ include "undercoat.webhookPort" . }}}
        - {name: metrics, containerPort: {{ .Values.ports.metrics }}}
        - {name: health, containerPort: {{ .Values.ports.health }}}
        {{- include "undercoat.probes" . | nindent 8 }}
        resources: {{- toYaml .Values.resources | nindent 10 }}
        securityContext: {{- include "undercoat.containerSecurityContext" . | nindent 10 }}
        volumeMounts:
        - {name: templates, mountPath: /etc/undercoat/templates, readOnly: true}
      volumes:
      - name: templates
        configMap:
          name: {{ $name }}-templates
      {{- with .Values.topologySpreadConstraints }}
      {{- $ours := dict "labelSelector" (dict "matchLabels" (include "undercoat.selectorLabels" $ | fromYaml)) }}
      topologySpreadConstraints:
      {{- range . }}
      {{- list (ternary . (merge (dict) . $ours) (hasKey . "labelSelector")) | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- range $field := list "priorityClassName" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
