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
