name: a limit follows each container's request, the template's own included
templates:
  t:
    goTemplate: true
    template:
      spec:
        containers:
        - name: "*"
          resources: {requests: {memory: 100Mi}, limits: {memory: "{{ quantityMul 1.5 .item.resources.requests.memory }}"}}
pod: {spec: {containers: [{name: a, image: "a:1", resources: {requests: {memory: 1Gi}}}, {name: b, image: "b:1"}]}}
want: {spec: {containers: [{resources: {limits: {memory: 1536Mi}}}, {resources: {limits: {memory: 150Mi}}}]}}
---
name: quantities add and compare
templates:
  t:
    goTemplate: true
    template:
      metadata:
        annotations:
          sum: '{{ quantityAdd "250m" "1" }} {{ quantitySub "1Gi" "512Mi" }} {{ quantityMax "1G" "1Gi" .params.none }} {{ quantityMin "2" "300m" }}'
          order: '{{ quantityCompare "1000m" "1" }} {{ quantityCompare "1Mi" "1M" }}'
          missing: '{{ quantityMul 2 .params.none }}'
want: {metadata: {annotations: {sum: 1250m 512Mi 1Gi 300m, order: 0 1, missing: null}}}
---
name: a value that was computed stays when a later round computes none
templates:
  t:
    goTemplate: true
    template: {metadata: {labels: {owner: "{{ if not .object.metadata.labels.owner }}nobody{{ end }}"}}}
    templateText: "{{ if not .object.spec.hostname }}spec: {hostname: h}{{ end }}"
want: {metadata: {labels: {owner: nobody}}, spec: {hostname: h}}
---
name: a result that does not convert names the field
templates: {t: {goTemplate: true, template: {spec: {activeDeadlineSeconds: "{{ .object.metadata.name }}"}}}}
refused: [spec.template.spec.activeDeadlineSeconds]
---
name: a value that the object has cannot fail it
templates: {t: {goTemplate: true, goTemplateOptions: [missingkey=error], template: {metadata: {labels: {team: "{{ .namespace.labels.team }}"}}}}}
pod: {metadata: {labels: {team: own}}}
want: {metadata: {labels: {team: own}}}
---
name: a prefix that is added on every pass is refused
templates: {t: {goTemplate: true, overrides: [{patch: [{path: /spec/containers/*/image, value: "mirror/{{ .item.image }}"}]}]}}
refused: ['"t" did not converge', /spec/containers/0/image]
---
name: an empty result skips the override for that item
templates:
  t:
    goTemplate: true
    overrides: [{patch: [{path: /spec/containers/*/workingDir, value: '{{ if eq .item.name "b" }}/{{ .item.name }}{{ end }}'}]}]
pod: {spec: {containers: [{name: a, image: "a:1", workingDir: /own}, {name: b, image: "b:1"}]}}
want: {spec: {containers: [{workingDir: /own}, {workingDir: /b}]}}
---
name: on a sandbox, .object is the pod template with the sandbox's name
templates: {t: {goTemplate: true, template: {spec: {hostname: "{{ .object.metadata.name }}-{{ len .object.spec.containers }}"}}}}
object: {apiVersion: agents.x-k8s.io/v1, kind: Sandbox, spec: {podTemplate: {spec: {containers: [{name: c, image: "c:1"}]}}}}
want: {spec: {podTemplate: {spec: {hostname: case-1}}}}
---
name: an author's star does not become every container
templates: {t: {goTemplate: true, template: {spec: {containers: [{name: "{{ .object.metadata.annotations.pick }}", tty: true}]}}}}
pod: {metadata: {annotations: {pick: "*"}}}
refused: [only the template's author]
---
name: syntax, functions, inputs and literal fields are checked when saved
templates:
  t:
    goTemplate: true
    template: {metadata: {annotations: {a: "{{ if }}", b: "{{ uper 1 }}", c: "{{ now }}", d: "{{ .Values.x }}"}}, spec: {nodeSelector: "{{ 1 }}"}}
    templateText: "spec: {hostnme: h}"
invalid: [annotations.a, did you mean upper, '"now" is not available', .Values is no input, use templateText, hostnme]
---
name: bad YAML shows its lines and no value
templates: {t: {goTemplate: true, templateText: "spec:\n  hostname: {{ .object.metadata.name }}\n bad: [\n"}}
refused: ["2 |   hostname: <value>"]
---
name: each template takes the keys that it knows
templates:
  t: {goTemplate: true, generators: [{list: {elements: [{tier: tin}, {tier: gold}]}}], template: {metadata: {labels: {tier: "{{ .params.tier }}"}}}}
use: builtin.sizes, t
pod: {metadata: {annotations: {undercoat.dev/params: "size=medium, tier=gold"}}}
want: {metadata: {labels: {tier: gold}}, spec: {containers: [{resources: {requests: {cpu: 500m}, limits: {memory: 1Gi}}}]}}
---
name: a choice among many sets is found
templates:
  t:
    goTemplate: true
    generators:
    - matrix: {generators: [{list: {elements: [{a: 1}, {a: 2}, {a: 3}, {a: 4}, {a: 5}]}}, {list: {elements: [{b: 1}, {b: 2}, {b: 3}, {b: 4, c: "{{ .params.a }}!"}]}}]}
    template: {metadata: {annotations: {c: "{{ .params.c }}"}}}
pod: {metadata: {annotations: {undercoat.dev/params: "b=4,a=3"}}}
want: {metadata: {annotations: {c: 3!}}}
---
name: a matrix over the namespace picks by its labels
labels: {region: us}
templates:
  t:
    goTemplate: true
    generators:
    - matrix:
        generators:
        - namespace: {}
        - list: {elements: [{region: eu, proxy: a}, {region: us, proxy: b}]}
          selector: {matchLabels: {region: "{{ .params.namespace.labels.region }}"}}
    template: {metadata: {annotations: {proxy: "{{ .params.proxy }}"}}}
want: {metadata: {annotations: {proxy: b}}}
---
name: one failing generator does not hide another's error
templates:
  t:
    generators:
    - matrix: {generators: [{list: {elements: [{a: x}]}}, {list: {elements: [{a: z}]}}]}
    - merge: {mergeKeys: [a], generators: [{lst: {}}, {cluster: {}}]}
invalid: ['"a" two values', lst]
---
name: a named template with no set left refuses the object
templates: {t: {generators: [{cluster: {}, selector: {matchLabels: {cluster.labels.env: prod}}}]}}
refused: [no parameter set]
---
name: a choice and a merge see both halves of a matrix that is made for the request
templates:
  t:
    goTemplate: true
    generators:
    - merge:
        mergeKeys: [size, zone.name]
        generators:
        - matrix:
            generators:
            - matrix: {generators: [{namespace: {}}, {list: {elements: [{size: s}, {size: l}]}}]}
            - list: {elements: [{zone: {name: a}}, {zone: {name: b}}]}
        - matrix: {generators: [{list: {elements: [{size: l, note: picked}]}}, {list: {elements: [{zone: {name: b, far: "yes"}}]}}]}
    template:
      metadata: {annotations: {out: "{{ .params.size }} {{ .params.zone.name }} {{ .params.zone.far }} {{ .params.note }} {{ empty .params.namespace.name }}"}}
pod: {metadata: {annotations: {undercoat.dev/params: "zone.name=b, size=l"}}}
want: {metadata: {annotations: {out: l b yes picked false}}}
---
name: a container that a later round adds gets a value that the others have already
templates:
  t:
    goTemplate: true
    template:
      spec:
        containers:
        - {name: "*", workingDir: "/{{ .object.kind }}"}
        - {name: late, image: "{{ if (index .object.spec.containers 0).workingDir }}late:1{{ end }}"}
want: {spec: {containers: [{name: app, workingDir: /Pod}, {name: late, workingDir: /Pod}]}}
---
name: the parameters on a sandbox's pod template reach a template that the sandbox names
templates:
  t: {goTemplate: true, generators: [{list: {elements: [{size: small}, {size: large}]}}], template: {spec: {hostname: "{{ .params.size }}"}}}
object:
  apiVersion: agents.x-k8s.io/v1
  kind: Sandbox
  spec: {podTemplate: {metadata: {annotations: {undercoat.dev/params: size=large}}, spec: {containers: [{name: c, image: "c:1"}]}}}
want: {spec: {podTemplate: {spec: {hostname: large}}}}
---
name: a Pod takes each key from its own parameters, or else from its sandbox's, which may have keys for other templates
templates:
  t:
    goTemplate: true
    generators: [{list: {elements: [{size: s, zone: a}, {size: l, zone: a}, {size: s, zone: b}, {size: l, zone: b}]}}]
    template: {spec: {hostname: "{{ .params.size }}-{{ .params.zone }}"}}
pod: {metadata: {annotations: {undercoat.dev/params: size=l, undercoat.dev/sandbox-params: "size=s, zone=b, other=x"}}}
want: {spec: {hostname: l-b}}
---
name: a stamp does not make a template apply
templates: {t: {template: {spec: {hostname: named}}}, stamped: {template: {spec: {subdomain: stamped}}}}
pod: {metadata: {annotations: {undercoat.dev/stamp: stamped@12345678}}}
want: {metadata: {annotations: {undercoat.dev/inherited: stamped@12345678}}, spec: {hostname: named, subdomain: null}}
---
name: a computed value sees the defaults of a container that a template adds
templates:
  t:
    goTemplate: true
    template:
      spec:
        hostname: "{{ (last .object.spec.containers).imagePullPolicy | default `none` | lower }}"
        containers:
        - {name: helper, image: "helper:latest", resources: {limits: {memory: 0.5Gi}}}
        - {name: "*", workingDir: "/{{ .item.imagePullPolicy }}/{{ .item.resources.requests.memory }}"}
pod: {spec: {containers: [{name: app, image: "app:1"}]}}
want: {spec: {hostname: always, containers: [{name: app, workingDir: /IfNotPresent/}, {name: helper, workingDir: /Always/512Mi}]}}
---
name: an override's computed value sees the defaults of a container that a template adds
templates:
  t:
    goTemplate: true
    template: {spec: {containers: [{name: helper, image: "helper:latest"}]}}
    overrides:
    - patch: [{path: /spec/containers/*/workingDir, value: "/{{ .item.imagePullPolicy }}"}]
    - template: {spec: {containers: [{name: "*", env: [{name: LOG, value: "{{ .item.terminationMessagePolicy }}"}]}]}}
    # The API server's second call could not take this back.
    - patch: [{path: /spec/containers/*/tty, value: "{{ if not .item.imagePullPolicy }}true{{ end }}"}]
pod: {spec: {containers: [{name: app, image: "app:1"}]}}
want: {spec: {containers: [{name: app, workingDir: /IfNotPresent}, {name: helper, workingDir: /Always, tty: null, env: [{name: LOG, value: File}]}]}}
