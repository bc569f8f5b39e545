# A template file for OpenSandbox's server, whose container is not called sandbox.
metadata:
spec:
  template:
    spec:
      volumes:
      - name: models
        persistentVolumeClaim: {claimName: models}
      containers:
      - name: main
        volumeMounts:
        - {name: models, mountPath: /models}
