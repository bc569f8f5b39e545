name: an Ingress with the class annotation gets no other class
templates: {t: {target: {group: networking.k8s.io, kind: Ingress}, template: {metadata: {labels: {base: "1"}}, spec: {ingressClassName: new}}}}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {annotations: {kubernetes.io/ingress.class: old}}
  spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
want: {metadata: {labels: {base: "1"}}, spec: {ingressClassName: null}}
warns: ["spec.ingressClassName is left out: the class's annotation and its field must agree"]
---
name: an Ingress with a class gets no other in the annotation
templates: {t: {target: {group: networking.k8s.io, kind: Ingress}, template: {metadata: {annotations: {kubernetes.io/ingress.class: old, base: "1"}}}}}
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  spec: {ingressClassName: new, defaultBackend: {service: {name: web, port: {number: 80}}}}
want: {metadata: {annotations: {kubernetes.io/ingress.class: null, base: "1"}}, spec: {ingressClassName: new}}
warns: ["ingress.class is left out: the class's annotation and its field must agree"]
---
name: an autoscaler gets no minimum above its maximum
templates: {t: {target: {group: autoscaling, kind: HorizontalPodAutoscaler}, template: {metadata: {labels: {base: "1"}}, spec: {minReplicas: 3}}}}
object:
  apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
want: {metadata: {labels: {base: "1"}}, spec: {maxReplicas: 2}}
warns: ["spec.minReplicas is left out: minReplicas cannot be above maxReplicas (spec.maxReplicas is 2)"]
---
name: nor does an autoscaler of the first version
templates: {t: {target: {group: autoscaling, kind: HorizontalPodAutoscaler}, template: {metadata: {labels: {base: "1"}}, spec: {minReplicas: 3}}}}
object:
  apiVersion: autoscaling/v1
  kind: HorizontalPodAutoscaler
  spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
want: {metadata: {labels: {base: "1"}}, spec: {maxReplicas: 2}}
warns: ["spec.minReplicas is left out"]
---
name: a Service gets no second port of one name
templates: {t: {target: {kind: Service}, template: {spec: {ports: [{name: web, port: 8080}, {name: stats, port: 9100}]}}}}
object: {apiVersion: v1, kind: Service, spec: {ports: [{name: web, port: 80}]}}
want: {spec: {ports: [{name: web, port: 80}, {name: stats, port: 9100}]}}
warns: ["spec.ports[web] is left out: another port has this name"]
---
name: a Service gets no second port on one node port
templates: {t: {target: {kind: Service}, template: {spec: {ports: [{name: stats, port: 9100, nodePort: 30080}]}}}}
object: {apiVersion: v1, kind: Service, spec: {type: NodePort, ports: [{name: web, port: 80, nodePort: 30080}]}}
want: {spec: {ports: [{name: web, nodePort: 30080}]}}
warns: ["spec.ports[stats] is left out: another port has this node port"]
---
name: a ClusterIP Service gets a port without its node port
templates: {t: {target: {kind: Service}, template: {spec: {ports: [{name: stats, port: 9100, nodePort: 30081}]}}}}
object: {apiVersion: v1, kind: Service, spec: {ports: [{name: web, port: 80}]}}
want: {spec: {ports: [{name: web}, {name: stats, nodePort: null}]}}
warns: ["spec.ports[stats].nodePort is left out: a ClusterIP Service has no node ports"]
---
name: a ConfigMap gets no key that its other map has
templates: {t: {target: {kind: ConfigMap}, template: {data: {logo: base, extra: base}, binaryData: {mode: YmFzZQ==}}}}
object: {apiVersion: v1, kind: ConfigMap, data: {mode: own}, binaryData: {logo: b3du}}
want: {data: {mode: own, extra: base, logo: null}, binaryData: {logo: b3du, mode: null}}
warns: ["binaryData.mode is left out: data has this key", "data.logo is left out: binaryData has this key"]
