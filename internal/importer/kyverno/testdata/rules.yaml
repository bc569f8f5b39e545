# Each case is the spec of a policy, which is run on objects.yaml as the user ann in the group developers. `want` has
# the annotations that each object gains or has changed, as Kyverno 1.17.1 gives them. `writes` are texts that the
# templates must hold, with single spaces for white space.
name: the old form, with a name
spec:
  rules:
  - name: r1
    match: {resources: {kinds: [Pod], name: "web*"}}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['names:']
want: {web: {hit: "1"}, web-canary: {hit: "1"}}
---
name: alternatives that differ in one list become that list
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], namespaces: [lab]}}, {resources: {kinds: [Pod], namespaces: ["shop-*"]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['namespaces: - lab - shop-*']
want: {db: {hit: "1"}, web-canary: {hit: "1"}}
---
name: excluded names and namespaces are entries
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    exclude: {any: [{resources: {namespaces: [lab]}}, {resources: {names: ["*-canar?"]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['!lab']
want: {bare: {hit: "1"}, web: {hit: "1"}}
---
name: brackets in a name are no class
spec:
  rules:
  - name: r1
    match: {resources: {kinds: [Pod], names: [web, "d[a-c]"]}}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {web: {hit: "1"}}
---
name: an exclude of two fields needs both
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    exclude: {resources: {namespaces: ["shop*"], selector: {matchLabels: {app: web}}}}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {bare: {hit: "1"}, db: {hit: "1"}, web-canary: {hit: "1"}}
---
name: exclude all
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    exclude: {all: [{resources: {names: ["w?b*"]}}, {resources: {namespaces: [shop-dev, lab]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {bare: {hit: "1"}, db: {hit: "1"}, web: {hit: "1"}}
---
name: all narrows the kinds and the names
spec:
  rules:
  - name: r1
    match: {all: [{resources: {kinds: ["*"], names: ["w*", settings]}}, {resources: {kinds: [Pod, ConfigMap], names: ["*b", "*s"]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {settings: {hit: "1"}, web: {hit: "1"}}
---
name: kinds with a group and a version share a template
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [v1/ConfigMap, "*/Secret", rbac.authorization.k8s.io/v1/ClusterRole]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['targets:']
want: {login: {hit: "1"}, settings: {hit: "1"}, viewer: {hit: "1"}}
---
name: each kind keeps its own filter
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], namespaces: [lab]}}, {resources: {kinds: [ConfigMap, Secret], namespaces: [shop]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {db: {hit: "1"}, settings: {hit: "1"}}
---
name: an excluded kind
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [ConfigMap, Secret]}}]}
    exclude: {any: [{resources: {kinds: [Secret]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {settings: {hit: "1"}}
---
name: a label with any value
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {app: "*"}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['operator: Exists']
want: {db: {hit: "1"}, web: {hit: "1"}, web-canary: {hit: "1"}}
---
name: a label that is not empty
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {app: "?*"}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['operator: NotIn']
want: {web: {hit: "1"}, web-canary: {hit: "1"}}
---
name: "a wildcard in a label's value"
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {app: "web-*"}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {web-canary: {hit: "1"}}
---
name: "a wildcard in a label's key"
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {"example.com/*": "r?d"}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {web: {hit: "1"}}
---
name: alternative selectors
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {app: ""}}}}, {resources: {kinds: [Pod], selector: {matchExpressions: [{key: example.com/team, operator: Exists}]}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {db: {hit: "1"}, web: {hit: "1"}}
---
name: annotations
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], annotations: {owner: "a*"}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {web: {hit: "1"}}
---
name: excluded annotations
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    exclude: {any: [{resources: {annotations: {"*/skip": "true"}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {bare: {hit: "1"}, db: {hit: "1"}, web: {hit: "1"}}
---
name: an excluded namespace label is turned round
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    exclude: {any: [{resources: {namespaceSelector: {matchLabels: {env: dev}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['operator: NotIn']
want: {bare: {hit: "1"}, db: {hit: "1"}, web: {hit: "1"}}
---
name: two excluded namespace labels need two templates
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    exclude: {any: [{resources: {namespaceSelector: {matchLabels: {env: prod, tier: gold}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['name: p-2']
want: {db: {hit: "1"}, web-canary: {hit: "1"}}
---
name: a namespace label or a name
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {env: dev}}}}, {resources: {kinds: [Pod], names: [db]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {db: {hit: "1"}, web-canary: {hit: "1"}}
---
name: namespaces names a Namespace itself, and no other cluster-wide object
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Namespace, ClusterRole], namespaces: ["shop*"]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {shop: {hit: "1"}, shop-dev: {hit: "1"}}
---
name: a namespaceSelector never holds for a Namespace
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Namespace, ConfigMap], namespaceSelector: {matchLabels: {env: prod}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {settings: {hit: "1"}}
---
name: subjects
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [ConfigMap]}, subjects: [{kind: Group, name: "dev*"}]}, {resources: {kinds: [Secret]}, subjects: [{kind: User, name: bob}, {kind: ServiceAccount, namespace: ci, name: "*"}]}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {settings: {hit: "1"}}
---
name: an excluded user
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    exclude: {any: [{subjects: [{kind: User, name: ann}], resources: {namespaces: [shop]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {db: {hit: "1"}, web-canary: {hit: "1"}}
---
name: a rule for new objects ignores updates
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], operations: [CREATE]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['onUpdate: Ignore']
want: {bare: {hit: "1"}, db: {hit: "1"}, web: {hit: "1"}, web-canary: {hit: "1"}}
---
name: so does one that says it in a precondition
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    preconditions: {all: [{key: "{{ request.operation }}", operator: Equals, value: CREATE}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['match: {} onUpdate: Ignore']
want: {bare: {hit: "1"}, db: {hit: "1"}, web: {hit: "1"}, web-canary: {hit: "1"}}
---
name: a rule for updates leaves new objects alone
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], operations: [UPDATE]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['request.operation == "UPDATE"', 'onUpdate: Apply']
want: {}
---
name: "the webhook's conditions and failure policy"
spec:
  webhookConfiguration: {failurePolicy: Ignore, matchConditions: [{name: short, expression: "size(object.metadata.name) < 4"}]}
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['name: short', 'failurePolicy: Ignore']
# Kyverno's command line cannot run matchConditions, so this follows from the expression alone.
want: {db: {hit: "1"}, web: {hit: "1"}}
---
name: an exception
exception: {exceptions: [{policyName: p, ruleNames: ["r*"]}], match: {any: [{resources: {kinds: [Pod], namespaces: [lab]}}]}}
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['!lab']
want: {bare: {hit: "1"}, web: {hit: "1"}, web-canary: {hit: "1"}}
---
name: an exception with conditions
exception:
  exceptions: [{policyName: p, ruleNames: [r1]}]
  match: {any: [{resources: {kinds: [Pod], names: ["web*"]}}]}
  conditions: {all: [{key: "{{ request.object.metadata.labels.app || '' }}", operator: Equals, value: web}]}
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {bare: {hit: "1"}, db: {hit: "1"}, web-canary: {hit: "1"}}
---
name: a Policy for Pods is a BaseTemplate
namespace: shop
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['kind: BaseTemplate']
want: {bare: {hit: "1"}, web: {hit: "1"}}
---
name: a Policy for another kind is limited to its namespace
namespace: shop
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [ConfigMap, Secret]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
writes: ['kind: ClusterBaseTemplate']
want: {settings: {hit: "1"}}
---
name: rules for different fields share a template, and both stay underneath
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {+(a): "1"}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {+(owner): nobody}}}}
writes: ['template: metadata: annotations: a: "1" owner: nobody']
want: {bare: {a: "1", owner: "nobody"}, db: {a: "1", owner: "nobody"}, web: {a: "1"}, web-canary: {a: "1", owner: "nobody"}}
---
name: the first to add a field wins
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], names: ["web*"]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {+(size): large}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {+(size): small}}}}
writes: ['where:']
want: {bare: {size: "small"}, db: {size: "small"}, web: {size: "large"}, web-canary: {size: "large"}}
---
name: the last to overwrite a field wins, also with fewer selector terms
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], selector: {matchLabels: {app: web}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {size: large}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod], namespaces: [shop]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {size: small}}}}
  - name: r3
    match: {any: [{resources: {kinds: [Pod], names: [bare]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {size: tiny}}}}
want: {bare: {size: "tiny"}, web: {size: "small"}}
---
name: an addition does not replace an earlier overwrite
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], names: [web]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {size: large}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {+(size): small}}}}
want: {bare: {size: "small"}, db: {size: "small"}, web: {size: "large"}, web-canary: {size: "small"}}
---
name: a later precondition sees an earlier rule
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], namespaces: [shop]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {size: large}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod]}}]}
    preconditions: {all: [{key: "{{ request.object.metadata.annotations.size || '' }}", operator: Equals, value: ""}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {unsized: "true"}}}}
want: {bare: {size: "large"}, db: {unsized: "true"}, web: {size: "large"}, web-canary: {unsized: "true"}}
---
name: a later match sees an earlier rule
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], names: [web]}}]}
    mutate: {patchStrategicMerge: {metadata: {labels: {app: old}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod], selector: {matchExpressions: [{key: app, operator: In, values: [web, web-next]}]}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {hit: "1"}}}}
want: {web-canary: {hit: "1"}}
---
name: a later variable sees an earlier rule
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {+(owner): nobody}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {contact: "{{ request.object.metadata.annotations.owner }}@example.com"}}}}
want: {bare: {contact: "nobody@example.com", owner: "nobody"}, db: {contact: "nobody@example.com", owner: "nobody"}, web: {contact: "ann@example.com"}, web-canary: {contact: "nobody@example.com", owner: "nobody"}}
---
name: rules with different namespace selectors keep their order by name
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {env: prod, tier: gold}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {size: large, +(zone): a}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {env: prod}}}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {size: small, +(zone): b}}}}
writes: ['name: p-1-r1', 'name: p-2-r2']
want: {bare: {size: "small", zone: "a"}, db: {size: "small", zone: "b"}, web: {size: "small", zone: "a"}}
---
name: a rule for new objects keeps its place
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {size: large}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod], operations: [CREATE], names: [db]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {size: small}}}}
  - name: r3
    match: {any: [{resources: {kinds: [Pod], namespaces: [shop-dev, lab]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {+(size): tiny}}}}
want: {bare: {size: "large"}, db: {size: "small"}, web: {size: "large"}, web-canary: {size: "large"}}
---
name: text stays text beside a computed value
spec:
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {note: '\{{ .object }}'}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {own: "{{ request.object.metadata.name }}"}}}}
want: {bare: {note: "{{ .object }}", own: "bare"}, db: {note: "{{ .object }}", own: "db"}, web: {note: "{{ .object }}", own: "web"}, web-canary: {note: "{{ .object }}", own: "web-canary"}}
---
name: with applyRules One, the first rule that selects an object ends it
spec:
  applyRules: One
  rules:
  - name: r1
    match: {any: [{resources: {kinds: [Pod], names: ["web*"]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {a: "1"}}}}
  - name: r2
    match: {any: [{resources: {kinds: [Pod], namespaces: ["shop*"]}}]}
    mutate: {patchStrategicMerge: {metadata: {annotations: {b: "2"}}}}
want: {bare: {b: "2"}, web: {a: "1"}, web-canary: {a: "1"}}
