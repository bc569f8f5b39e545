# Runs untrusted code under gVisor. It is a Pod template, so it serves agent-sandbox and OpenSandbox
# alike: named on a sandbox, it goes into the pod template inside. The cluster needs the RuntimeClass
# gvisor. To let callers of OpenSandbox's API pick it, start Undercoat with
# --annotation 'opensandbox.io/extensions.template=gvisor-*'.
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
  - patch:
    - {path: /spec/runtimeClassName, value: gvisor}
