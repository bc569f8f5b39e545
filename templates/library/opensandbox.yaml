# builtin.sandbox for OpenSandbox's Pods. The platform's own containers run as root, and would inherit
# a securityContext from the Pod. So this template extends nothing, and sets it on each other container.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: builtin.opensandbox
spec:
  goTemplate: true
  skipContainers:
  # The server adds these two. With a network policy the first is privileged, and the second edits the firewall.
  - execd-installer
  - egress
  # A Pool that runs tasks has one of these.
  - task-executor-installer
  - task-executor
  # The Job that takes a snapshot talks to the node's runtime. A policy for the namespace reaches it too.
  - commit
  template:
    spec:
      # None of the platform's containers calls the API server, or reads a Service's variables.
      automountServiceAccountToken: false
      enableServiceLinks: false
      volumes:
      - name: sandbox-tmp
        emptyDir: {}
      initContainers:
      - &every-container
        name: "*"
        securityContext:
          # The image must name a numeric user other than 0, or the container must set runAsUser.
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
          readOnlyRootFilesystem: true
        # execd keeps the output of each command here. Its other files are in the platform's own volume.
        volumeMounts:
        - name: sandbox-tmp
          mountPath: /tmp
        # A limit below the request would be left out, so it rises to meet a larger one.
        resources:
          limits:
            cpu: '{{ quantityMax "1" .item.resources.requests.cpu }}'
            memory: '{{ quantityMax "1Gi" .item.resources.requests.memory }}'
            ephemeral-storage: '{{ quantityMax "2Gi" (dig "resources" "requests" "ephemeral-storage" "" .item) }}'
      containers:
      - *every-container
      # These are the containers that kubectl debug adds later.
      ephemeralContainers:
      - name: "*"
        securityContext:
          seccompProfile:
            type: RuntimeDefault
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
  # A limit is still left out if a higher template's is below the request, or if it would become a request
  # that the Pod's own resources have no room for. These fill that gap, and change no value that is there.
  overrides:
  - patch:
    # A request of 0 keeps Kubernetes from requesting the limit.
    - path: /spec/containers/*/resources/requests/cpu
      value: &cpu-request >-
        {{ $own := .item.resources }}{{ $pod := .object.spec.resources }}
        {{- if and $pod (not (or $own.requests.cpu $own.limits.cpu $pod.limits.cpu)) }}0{{ end }}
    - path: /spec/containers/*/resources/requests/memory
      value: &memory-request >-
        {{ $own := .item.resources }}{{ $pod := .object.spec.resources }}
        {{- if and $pod (not (or $own.requests.memory $own.limits.memory $pod.limits.memory)) }}0{{ end }}
    - path: /spec/containers/*/resources/limits/cpu
      value: &cpu-limit >-
        {{ $own := .item.resources }}{{ $pod := .object.spec.resources }}
        {{- if and $own.requests.cpu (not (or $own.limits.cpu $pod.limits.cpu)) }}{{ quantityMax "1" $own.requests.cpu }}{{ end }}
    - path: /spec/containers/*/resources/limits/memory
      value: &memory-limit >-
        {{ $own := .item.resources }}{{ $pod := .object.spec.resources }}
        {{- if and $own.requests.memory (not (or $own.limits.memory $pod.limits.memory)) }}{{ quantityMax "1Gi" $own.requests.memory }}{{ end }}
    - {path: /spec/initContainers/*/resources/requests/cpu, value: *cpu-request}
    - {path: /spec/initContainers/*/resources/requests/memory, value: *memory-request}
    - {path: /spec/initContainers/*/resources/limits/cpu, value: *cpu-limit}
    - {path: /spec/initContainers/*/resources/limits/memory, value: *memory-limit}
