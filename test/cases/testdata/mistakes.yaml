name: an override cannot write a reserved annotation inside the whole map
patch: [{path: /metadata/annotations, value: {note: a, undercoat.dev/template: other}}]
invalid: [undercoat.dev/template, steers Undercoat]
---
name: an override of a label with an invalid value is refused
patch: [{path: /metadata/labels/team, value: not a label}]
invalid: [/metadata/labels/team, invalid value]
---
name: an expression in a label's key is refused
patch: [{path: "/metadata/labels/{{ .params.key }}", value: a}]
invalid: [a path is never computed]
---
name: a container that would be added under a glob is refused
template: {spec: {containers: [{name: "proxy-*", image: "proxy:1"}]}}
invalid: ["proxy-*", not as a glob]
---
name: a template with warnings still applies
templates:
  t:
    goTemplate: true
    skipContainers: ["istio-*"]
    template: {spec: {hostname: h, subdomain: "{{ .object.metadata.nme }}", containers: [{name: "app-*", tty: true}]}}
want: {spec: {hostname: h, subdomain: null, containers: [{name: app, tty: null}]}}
---
name: text that computes a reserved annotation refuses the object
templates:
  t:
    goTemplate: true
    templateText: |
      {{ if .object.metadata.name }}
      metadata: {annotations: {"{{ "undercoat.dev/template" }}": other}}
      {{ end }}
refused: [undercoat.dev/template, steers Undercoat]
