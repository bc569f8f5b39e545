apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: init containers, sidecars and containers lose the mounts
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: mixed
    spec:
      initContainers:
      - name: prepare
        image: busybox:1.37
        volumeMounts:
        - {name: logs, mountPath: /logs}
        - {name: scratch, mountPath: /scratch}
      - name: sidecar
        image: busybox:1.37
        restartPolicy: Always
        volumeMounts:
        - {name: scratch, mountPath: /scratch}
        - {name: socket, mountPath: /run/containerd.sock}
      containers:
      - name: app
        image: registry.example.com/shop:1.4
        volumeMounts:
        - {name: logs, mountPath: /logs}
        - {name: logs, mountPath: /audit, subPath: audit}
        - {name: scratch, mountPath: /scratch}
      - name: no-mounts
        image: busybox:1.37
      volumes:
      - name: logs
        hostPath: {path: /var/log}
      - name: socket
        hostPath: {path: /run/containerd/containerd.sock, type: Socket}
      - name: scratch
        emptyDir: {}
      - name: unmounted
        hostPath: {path: /etc}
  expect:
    result:
      apiVersion: v1
      kind: Pod
      metadata:
        name: mixed
      spec:
        initContainers:
        - name: prepare
          image: busybox:1.37
          volumeMounts:
          - {name: scratch, mountPath: /scratch}
        - name: sidecar
          image: busybox:1.37
          restartPolicy: Always
          volumeMounts:
          - {name: scratch, mountPath: /scratch}
        containers:
        - name: app
          image: registry.example.com/shop:1.4
          volumeMounts:
          - {name: scratch, mountPath: /scratch}
        - name: no-mounts
          image: busybox:1.37
        volumes:
        - name: scratch
          emptyDir: {}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: the only volume is a hostPath
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: only
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
        volumeMounts:
        - {name: logs, mountPath: /logs}
      volumes:
      - name: logs
        hostPath: {path: /var/log}
  expect:
    contains:
      spec:
        containers: [{name: app, volumeMounts: []}]
        volumes: []
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: another kind of volume stays
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: scratch
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
        volumeMounts:
        - {name: logs, mountPath: /logs}
      volumes:
      - name: logs
        emptyDir: {}
  expect:
    unchanged: true
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a Pod with no volumes is left alone
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: none
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
  expect:
    unchanged: true
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a node agent keeps its hostPath
spec:
  input:
    apiVersion: v1
    kind: Pod
    metadata:
      name: agent
      namespace: node-agents
    spec:
      containers:
      - name: app
        image: registry.example.com/shop:1.4
        volumeMounts:
        - {name: logs, mountPath: /logs}
      volumes:
      - name: logs
        hostPath: {path: /var/log}
  expect:
    unchanged: true
