name: names and namespaces take globs, and an exclusion wins wherever it stands
use: null
templates:
  exact: {match: {names: [other, case]}, template: {metadata: {labels: {exact: "yes"}}}}
  globs: {match: {names: ["c?s*"], namespaces: [names-*]}, template: {metadata: {labels: {globs: "yes"}}}}
  rest: {match: {names: ["!web-*"], namespaces: ["!kube-*"]}, template: {metadata: {labels: {rest: "yes"}}}}
  excluded: {match: {names: ["!*se", "*"]}, template: {metadata: {labels: {excluded: "yes"}}}}
  elsewhere: {match: {names: [case], namespaces: [team-*]}, template: {metadata: {labels: {elsewhere: "yes"}}}}
  dot: {match: {names: [c.se]}, template: {metadata: {labels: {dot: "yes"}}}}
want: {metadata: {labels: {exact: "yes", globs: "yes", rest: "yes", excluded: null, elsewhere: null, dot: null}}}
---
name: an object with only generateName is matched by that prefix
use: null
pod: {metadata: {generateName: web-}}
templates:
  prefix: {match: {names: [web-]}, template: {metadata: {labels: {prefix: "yes"}}}}
  suffix: {match: {names: ["web-?????"]}, template: {metadata: {labels: {suffix: "yes"}}}}
  rest: {match: {names: ["!web-*"]}, template: {metadata: {labels: {rest: "yes"}}}}
want: {metadata: {labels: {prefix: "yes", suffix: null, rest: null}}}
---
name: a name beside a generateName counts, as a StatefulSet's Pod has both
use: null
pod: {metadata: {name: db-0, generateName: db-}}
templates:
  first: {match: {names: ["*-0"]}, template: {metadata: {labels: {first: "yes"}}}}
  prefix: {match: {names: [db-]}, template: {metadata: {labels: {prefix: "yes"}}}}
want: {metadata: {labels: {first: "yes", prefix: null}}}
---
name: each list of globs counts as one term in the order of policies
use: null
templates:
  a: {match: {names: [case], namespaces: [names-*]}, template: {metadata: {labels: {top: a}}}}
  b: {match: {names: [case, c*, "!x"]}, template: {metadata: {labels: {top: b, middle: b}}}}
  c: {match: {names: ["*"]}, template: {metadata: {labels: {top: c, middle: c, bottom: c}}}}
want: {metadata: {labels: {top: a, middle: b, bottom: c}}}
---
name: a tenant's policy selects by name too
use: null
templates:
  ./hit: {match: {names: ["*se"]}, template: {metadata: {labels: {hit: "yes"}}}}
  ./miss: {match: {namespaces: [other]}, template: {metadata: {labels: {miss: "yes"}}}}
want: {metadata: {labels: {hit: "yes", miss: null}}}
---
name: a condition does not run for a name that is not selected
use: null
templates:
  guarded: {match: {names: [other], conditions: [{name: fails, expression: object.spec.hostname == "a"}]}}
  all: {match: {names: [case]}, template: {metadata: {labels: {all: "yes"}}}}
want: {metadata: {labels: {all: "yes"}}}
---
name: a character class must be closed
templates: {t: {match: {names: ["web-[0-9]", "web-[0-9"]}}}
invalid: ['"t"', "spec.match.names[1]", "is no class"]
---
name: a regular expression is no glob for namespaces
templates: {t: {match: {namespaces: ["!team.*", "!"]}}}
invalid: ["spec.match.namespaces[0]", can match no namespace, "spec.match.namespaces[1]", has no name]
---
name: a ConfigMap that a generator names needs no label, and its keys may hold dots and dashes
only: offline
setup:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: proxy, namespace: platform}, data: {proxy.host-name: squid, size: small}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: zones, namespace: platform}, data: {size: small, zone: a}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: proxy, namespace: shop}, data: {proxy.host-name: wrong}}
templates:
  t:
    goTemplate: true
    generators:
    - matrix:
        generators:
        - merge:
            mergeKeys: [size]
            generators: [{configMap: {namespace: platform, name: proxy}}, {configMap: {namespace: platform, name: zones}}]
        - list: {elements: [{place: "{{ .params.zone }}-1"}]}
    template: {metadata: {labels: {proxy: '{{ index .params "proxy.host-name" }}', place: "{{ .params.place }}"}}}
want: {metadata: {labels: {proxy: squid, place: a-1}}}
---
name: a tenant may not name a ConfigMap, also inside a matrix
templates: {./t: {generators: [{matrix: {generators: [{cluster: {}}, {configMap: {namespace: platform, name: proxy}}]}}]}}
invalid: ["spec.generators[0].matrix.generators[1].configMap", cluster templates only]
---
name: a ConfigMap's name cannot be computed
templates: {t: {goTemplate: true, generators: [{configMap: {namespace: "{{ .namespace.name }}", name: proxy}}]}}
invalid: ["spec.generators[0].configMap.namespace", cannot be computed]
---
name: a ConfigMap that the chart does not list is refused
only: cluster
templates: {t: {generators: [{configMap: {namespace: platform, name: proxy}}]}}
invalid: ["spec.generators[0].configMap", "add {namespace: platform, name: proxy} to the chart's readConfigMaps"]
