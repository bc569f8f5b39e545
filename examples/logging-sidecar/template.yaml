# For applications that log to files: prints whatever they write to /var/log/app/*.log,
# where the node's log agent and kubectl logs find it.
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata:
  name: logging-sidecar
spec:
  template:
    spec:
      volumes:
      - name: app-logs
        emptyDir: {sizeLimit: 500Mi}
      containers:
      - name: "*"
        volumeMounts:
        - {name: app-logs, mountPath: /var/log/app}
      initContainers:
      # With restartPolicy Always it starts first, stops last, and lets a Job finish.
      - name: log-shipper
        image: fluent/fluent-bit:3.2
        restartPolicy: Always
        args: [-i, tail, -p, path=/var/log/app/*.log, -p, read_from_head=true, -o, stdout]
        resources:
          requests: {cpu: 10m, memory: 32Mi}
          limits: {memory: 64Mi}
        volumeMounts:
        - {name: app-logs, mountPath: /var/log/app, readOnly: true}
