# For code that you do not trust. To isolate it from the node's kernel too, extend this template
# and set a runtimeClassName such as gvisor.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: builtin.sandbox
spec:
  extends: [builtin.restricted]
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
        # Where a container has no request, Kubernetes requests the limit.
        resources:
          limits:
            cpu: "1"
            memory: 1Gi
            ephemeral-storage: 2Gi
      containers:
      - *every-container
