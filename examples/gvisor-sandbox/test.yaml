apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: Sandbox agent
spec:
  input:
    apiVersion: agents.x-k8s.io/v1beta1
    kind: Sandbox
    metadata:
      name: agent
      annotations:
        undercoat.dev/template: gvisor-sandbox
    spec:
      podTemplate:
        spec:
          containers:
          - name: python
            image: python:3.13
  expect:
    result:
      apiVersion: agents.x-k8s.io/v1beta1
      kind: Sandbox
      metadata:
        name: agent
        annotations:
          undercoat.dev/template: gvisor-sandbox
          undercoat.dev/applied: gvisor-sandbox
      spec:
        podTemplate:
          spec:
            containers:
            - name: python
              image: python:3.13
              env:
              - name: HOME
                value: /workspace
              volumeMounts:
              - name: workspace
                mountPath: /workspace
              - name: sandbox-tmp
                mountPath: /tmp
              securityContext:
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop:
                  - ALL
              resources:
                limits:
                  cpu: "1"
                  memory: 1Gi
                  ephemeral-storage: 2Gi
            securityContext:
              runAsUser: 1000
              runAsGroup: 1000
              fsGroup: 1000
              runAsNonRoot: true
              seccompProfile:
                type: RuntimeDefault
            volumes:
            - name: workspace
              emptyDir:
                sizeLimit: 1Gi
            - name: sandbox-tmp
              emptyDir: {}
            automountServiceAccountToken: false
            enableServiceLinks: false
            runtimeClassName: gvisor
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: BatchSandbox evaluation
spec:
  input:
    apiVersion: sandbox.opensandbox.io/v1alpha1
    kind: BatchSandbox
    metadata:
      name: evaluation
      annotations:
        undercoat.dev/template: gvisor-opensandbox
    spec:
      replicas: 4
      template:
        spec:
          runtimeClassName: runc
          initContainers:
          - name: execd-installer
            image: opensandbox/execd:v1.0.19
          containers:
          - name: sandbox
            image: python:3.13
            resources:
              limits:
                memory: 4Gi
  expect:
    result:
      apiVersion: sandbox.opensandbox.io/v1alpha1
      kind: BatchSandbox
      metadata:
        name: evaluation
        annotations:
          undercoat.dev/template: gvisor-opensandbox
          undercoat.dev/applied: gvisor-opensandbox
      spec:
        replicas: 4
        template:
          spec:
            runtimeClassName: gvisor
            initContainers:
            - name: execd-installer
              image: opensandbox/execd:v1.0.19
            containers:
            - name: sandbox
              image: python:3.13
              resources:
                limits:
                  memory: 4Gi
                  cpu: "1"
                  ephemeral-storage: 2Gi
              env:
              - name: HOME
                value: /workspace
              volumeMounts:
              - name: workspace
                mountPath: /workspace
              - name: sandbox-tmp
                mountPath: /tmp
              securityContext:
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop:
                  - ALL
                runAsUser: 1000
                runAsGroup: 1000
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
            volumes:
            - name: workspace
              emptyDir:
                sizeLimit: 1Gi
            - name: sandbox-tmp
              emptyDir: {}
            automountServiceAccountToken: false
            enableServiceLinks: false
