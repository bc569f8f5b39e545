# Between them, these Pods get every template. They mount no token, whose volume would have a random name.
apiVersion: v1
kind: Pod
metadata:
  name: layers
  namespace: shop
  annotations:
    undercoat.dev/template: chart-only, web, replaced, text, tenant
spec:
  automountServiceAccountToken: false
  containers:
  - name: app
    image: shop:1
    env: [{name: OWN, value: mine}]
---
apiVersion: v1
kind: Pod
metadata:
  name: parameters
  namespace: shop
  annotations:
    undercoat.dev/template: tiers
    undercoat.dev/params: tier=gold
spec:
  automountServiceAccountToken: false
  containers:
  - name: app
    image: shop:1
    env: [{name: OWN, value: mine}]
---
apiVersion: v1
kind: Pod
metadata:
  name: library
  namespace: shop
  annotations:
    undercoat.dev/template: builtin.sandbox, builtin.sizes
spec:
  automountServiceAccountToken: false
  containers:
  - name: app
    image: shop:1
    env: [{name: OWN, value: mine}]
---
apiVersion: v1
kind: Pod
metadata:
  name: config-maps
  namespace: shop
  annotations:
    undercoat.dev/template: pools
spec:
  automountServiceAccountToken: false
  containers:
  - name: app
    image: shop:1
    env: [{name: OWN, value: mine}]
---
apiVersion: v1
kind: Pod
metadata:
  name: restricted
  namespace: shop
  annotations:
    undercoat.dev/template: builtin.restricted
spec:
  automountServiceAccountToken: false
  containers:
  - name: app
    image: shop:1
    env: [{name: OWN, value: mine}]
