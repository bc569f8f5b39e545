apiVersion: v1
kind: Pod
metadata: {name: bare, namespace: default}
spec:
  containers:
  - {name: app, image: 'nginx:latest'}
---
apiVersion: v1
kind: Pod
metadata:
  name: rich
  namespace: default
  labels: {app: shop, tier: web}
  annotations: {inject: 'true', a.io/old: x, count: '7'}
  finalizers: [a.io/f]
spec:
  securityContext: {runAsUser: 5}
  nodeSelector: {pool: a}
  terminationGracePeriodSeconds: 90
  tolerations:
  - {key: own, operator: Exists}
  imagePullSecrets:
  - {name: own}
  dnsConfig:
    options:
    - {name: edns0}
    searches: [a.local]
  initContainers:
  - {name: init, image: 'corp.io/init:1'}
  containers:
  - name: app
    image: corp.io/team/app:1.2
    args: [--a, --debug]
    env:
    - {name: A, value: '1'}
    - {name: SECRET_X, value: s}
    envFrom:
    - configMapRef: {name: own}
    ports:
    - {containerPort: 80, name: http}
    resources:
      requests: {cpu: '2', memory: 1Gi}
      limits: {cpu: '4', memory: 2Gi}
    securityContext:
      capabilities:
        drop: [NET_RAW]
      privileged: true
    volumeMounts:
    - {name: tmp, mountPath: /tmp}
    - {name: host, mountPath: /host}
    livenessProbe:
      httpGet: {path: /x, port: 80}
  - name: side
    image: docker.io/side:latest
    resources:
      requests: {cpu: 100m}
    volumeMounts:
    - {name: host, mountPath: /h}
  volumes:
  - name: tmp
    emptyDir: {medium: Memory}
  - name: host
    hostPath: {path: /var/run/docker.sock}
  - name: big
    emptyDir: {sizeLimit: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dep
  namespace: default
  labels: {team: a, b.io/c: d}
spec:
  replicas: 1
  selector:
    matchLabels: {app: a}
  template:
    metadata:
      labels: {app: a}
    spec:
      containers:
      - {name: app, image: a}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dep2, namespace: default}
spec:
  replicas: 5
  selector:
    matchLabels: {app: a}
  template:
    metadata:
      labels: {app: a}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: a, operator: Exists}
            - matchExpressions:
              - {key: b, operator: Exists}
      containers:
      - {name: app, image: a}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: ing, namespace: default}
spec:
  rules:
  - {host: a.old.com}
  - {host: b.other.com}
  tls:
  - hosts: [a.old.com, z.com]
    secretName: s
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: ing2, namespace: default}
spec:
  rules:
  - {host: c}
---
apiVersion: v1
kind: Service
metadata: {name: svc, namespace: default}
spec:
  type: LoadBalancer
  selector: {a: b}
  ports:
  - {name: http, port: 80}
