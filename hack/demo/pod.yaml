apiVersion: v1
kind: Pod
metadata:
  name: shop
  annotations: {undercoat.dev/template: web}
spec:
  automountServiceAccountToken: false
  nodeSelector: {pool: premium}                # loses to the override
  containers:
  - name: app
    image: nginx:1.27
    env: [{name: LOG_LEVEL, value: debug}]     # wins over the template
