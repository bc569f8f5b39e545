apiVersion: v1
kind: Pod
metadata:
  name: orders
  labels: {app.kubernetes.io/name: orders, app.kubernetes.io/component: backend, app.kubernetes.io/instance: orders-blue}
  annotations: {undercoat.dev/template: standard, example.com/on-call: fulfilment}
spec:
  containers:
  - name: api
    image: example.com/orders/api:5.3.0
    args: [serve, --port=7000, --settings=/run/settings/api.toml]
    ports: [{name: api, containerPort: 7000}]
    env:
    - {name: LOG_LEVEL, value: debug}
    - {name: QUEUE_URL, value: "amqp://queue.orders.svc"}
    - {name: QUEUE_TOKEN, valueFrom: {secretKeyRef: {name: orders-queue, key: token}}}
    - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
    resources: {requests: {memory: 384Mi}}
    startupProbe: {httpGet: {path: /started, port: 7000}, failureThreshold: 20}
    readinessProbe: {httpGet: {path: /accepting, port: 7000}, timeoutSeconds: 3}
    volumeMounts:
    - {name: settings, mountPath: /run/settings, readOnly: true}
    - {name: spool, mountPath: /var/spool/orders}
  - name: pooler
    image: example.com/orders/pooler:1.8.2
    args: [--database=db.orders.svc:5432]
    ports: [{name: sql, containerPort: 6432}]
    env:
    - {name: POOL_SIZE, value: "25"}
    - {name: CLIENT_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    livenessProbe: {tcpSocket: {port: 6432}}
    securityContext: {runAsUser: 7070}
    volumeMounts: [{name: accounts, mountPath: /run/accounts, readOnly: true}]
  volumes:
  - {name: settings, configMap: {name: orders-settings}}
  - {name: spool, emptyDir: {}}
  - {name: accounts, secret: {secretName: orders-accounts}}
