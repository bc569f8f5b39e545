apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a new Deployment gets one replica
spec:
  cluster: {labels: {env: dev}}
  input:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: shop
    spec:
      replicas: 6
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          containers: [{name: app, image: "registry.example.com/shop:1"}]
  expect:
    contains:
      spec: {replicas: 1, revisionHistoryLimit: 3}
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a sync changes the image and not the replicas
spec:
  cluster: {labels: {env: dev}}
  old:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: shop
      annotations: {undercoat.dev/applied: small-in-dev}
    spec:
      replicas: 1
      revisionHistoryLimit: 3
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          containers: [{name: app, image: "registry.example.com/shop:1"}]
  input:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: shop
    spec:
      replicas: 6
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          containers: [{name: app, image: "registry.example.com/shop:2"}]
  expect:
    contains:
      spec:
        replicas: 1
        revisionHistoryLimit: 3
        template: {spec: {containers: [{image: "registry.example.com/shop:2"}]}}
    warnings: [overrides spec.replicas]
---
apiVersion: undercoat.dev/v1alpha1
kind: TemplateTest
metadata:
  name: a Deployment that is older than the template is left alone
spec:
  cluster: {labels: {env: dev}}
  old:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: shop
    spec:
      replicas: 6
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          containers: [{name: app, image: "registry.example.com/shop:1"}]
  input:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: shop
    spec:
      replicas: 6
      selector: {matchLabels: {app: shop}}
      template:
        metadata: {labels: {app: shop}}
        spec:
          containers: [{name: app, image: "registry.example.com/shop:2"}]
  expect:
    unchanged: true
