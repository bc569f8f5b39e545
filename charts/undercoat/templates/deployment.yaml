{{- $name := include "undercoat.name" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "undercoat.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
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
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: undercoat
        image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - serve
        - --listen=:{{ .Values.ports.webhook }}
        - --metrics-listen=:{{ .Values.ports.metrics }}
        - --health-listen=:{{ .Values.ports.health }}
        - --namespace={{ .Release.Namespace }}
        - --service={{ $name }}
        - --service-port={{ .Values.service.port }}
        - --ca-secret={{ $name }}-ca
        - --webhook-configuration={{ $name }}
        - -t
        - /etc/undercoat/templates
        {{- with .Values.clusterName }}
        - {{ printf "--cluster-name=%s" . | quote }}
        {{- end }}
        {{- range $key, $value := .Values.clusterLabels }}
        - {{ printf "--cluster-label=%s=%s" $key $value | quote }}
        {{- end }}
        - {{ printf "--exclude-namespace=%s" (join "," .Values.excludeNamespaces) | quote }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        ports:
        - {name: webhook, containerPort: {{ .Values.ports.webhook }}}
        - {name: metrics, containerPort: {{ .Values.ports.metrics }}}
        - {name: health, containerPort: {{ .Values.ports.health }}}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
        resources: {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: templates, mountPath: /etc/undercoat/templates, readOnly: true}
      volumes:
      - name: templates
        configMap:
          name: {{ $name }}-templates
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
