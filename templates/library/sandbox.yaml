# For code that you do not trust. To isolate it from the node's kernel too, extend this template
# and set a runtimeClassName such as gvisor. OpenSandbox's Pods need builtin.opensandbox instead.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: builtin.sandbox
spec:
  extends: [builtin.restricted]
  goTemplate: true
  template:
    spec:
      # No credentials for the API server, and no addresses of the namespace's Services.
      automountServiceAccountToken: false
      enableServiceLinks: false
      volumes:
      - name: sandbox-tmp
        emptyDir: {}
      initContainers:
      - &every-container
        name: "*"
        securityContext:
          readOnlyRootFilesystem: true
        # The one place to write. It counts against ephemeral-storage.
        volumeMounts:
        - name: sandbox-tmp
          mountPath: /tmp
        # Where a container has no request, Kubernetes requests the limit. A limit below the request
        # would be left out, so it rises to meet a larger one, such as that of builtin.sizes.
        resources:
          limits:
            cpu: '{{ quantityMax "1" .item.resources.requests.cpu }}'
            memory: '{{ quantityMax "1Gi" .item.resources.requests.memory }}'
            ephemeral-storage: '{{ quantityMax "2Gi" (dig "resources" "requests" "ephemeral-storage" "" .item) }}'
      containers:
      - *every-container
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
