apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: A Pod that names no template is hardened
spec:
  # policy.yaml is for the API server, and is no template.
  templates: [context.yaml, template.yaml]
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: agent
      namespace: agents
    spec:
      securityContext:
        runAsUser: 1000
      containers:
      - name: python
        image: python:3.13
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: agent
        namespace: agents
      spec:
        automountServiceAccountToken: false
        enableServiceLinks: false
        securityContext:
          runAsUser: 1000
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
        volumes:
        - name: sandbox-tmp
          emptyDir: {}
        containers:
        - name: python
          image: python:3.13
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
          volumeMounts:
          - name: sandbox-tmp
            mountPath: /tmp
          resources:
            limits:
              cpu: "1"
              memory: 1Gi
              ephemeral-storage: 2Gi
