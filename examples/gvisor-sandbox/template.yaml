# Runs untrusted code under gVisor. These are Pod templates: named on a sandbox, one goes into the
# pod template inside. The cluster needs the RuntimeClass gvisor. The first is for agent-sandbox.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: gvisor-sandbox
spec:
  # No token, no privileges, a read-only root with a writable /tmp, and limits.
  extends: [builtin.sandbox]
  template:
    spec:
      # Many images would run as root, which builtin.sandbox does not allow.
      securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
      volumes:
      - name: workspace
        emptyDir: {sizeLimit: 1Gi}
      containers:
      - name: "*"
        env:
        - {name: HOME, value: /workspace}
        volumeMounts:
        - {name: workspace, mountPath: /workspace}
  overrides:
  # An override, so that it also wins over a runtime that the sandbox asks for.
  - template:
      spec: {runtimeClassName: gvisor}
---
# The same for OpenSandbox. To let callers of its API pick this one, start Undercoat with
# --annotation 'opensandbox.io/extensions.template=gvisor-opensandbox'.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: gvisor-opensandbox
spec:
  extends: [builtin.opensandbox]
  template:
    spec:
      volumes:
      - name: workspace
        emptyDir: {sizeLimit: 1Gi}
      containers:
      - name: sandbox
        # The user goes on the container. On the Pod it would reach the platform's own, which need root.
        securityContext: {runAsUser: 1000, runAsGroup: 1000}
        env:
        - {name: HOME, value: /workspace}
        volumeMounts:
        - {name: workspace, mountPath: /workspace}
  overrides:
  - template:
      spec: {runtimeClassName: gvisor}
