# The objects that each case of rules.yaml is run on.
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {env: prod, tier: gold}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop-dev, labels: {env: dev, tier: gold}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: lab, labels: {env: prod}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop, labels: {app: web, example.com/team: red}, annotations: {owner: ann}}
spec: {containers: [{name: app, image: "web:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: web-canary, namespace: shop-dev, labels: {app: web-next}, annotations: {example.com/skip: "true"}}
spec: {containers: [{name: app, image: "web:2"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: db, namespace: lab, labels: {app: ""}}
spec: {containers: [{name: app, image: "db:1"}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: shop}, spec: {containers: [{name: app, image: "bare:1"}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop, labels: {app: web}}, data: {a: b}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: lab}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: viewer}}
