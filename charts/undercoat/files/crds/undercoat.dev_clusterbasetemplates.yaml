---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterbasetemplates.undercoat.dev
spec:
  group: undercoat.dev
  names:
    categories:
    - undercoat
    kind: ClusterBaseTemplate
    listKind: ClusterBaseTemplateList
    plural: clusterbasetemplates
    shortNames:
    - cbt
    singular: clusterbasetemplate
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.target
      name: Target
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.revision
      name: Revision
      type: string
    - jsonPath: .status.mode
      name: Mode
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ClusterBaseTemplate is a partial manifest that is merged underneath objects, in any namespace,
          when they are created or updated. An object names it in the annotation undercoat.dev/template.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says what goes underneath an object and what goes on
              top.
            properties:
              behavior:
                description: |-
                  Behavior says how the template meets one of the same name in a lower layer. Create, the
                  default, expects none. Merge goes over it. Replace takes its place, and keeps only the labels
                  and annotations of its template.
                enum:
                - Create
                - Merge
                - Replace
                type: string
              extends:
                description: |-
                  Extends names templates that lie beneath this one. Later ones win. Each keeps its own mode,
                  lists and skipContainers, and none lends its match or usableIn.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              generators:
                description: |-
                  Generators yield parameter sets, in order. An object picks one with the annotation
                  undercoat.dev/params. The first that fits is used, so the first of all is the default.
                items:
                  description: |-
                    Generator yields parameter sets. It has exactly one of list, configMaps, configMap, cluster,
                    namespace, matrix, merge and custom.
                  properties:
                    cluster:
                      description: Cluster gives one set, with cluster.name and cluster.labels.
                      type: object
                    configMap:
                      description: |-
                        ConfigMap gives one set, from the data of a ConfigMap in any namespace. The chart's
                        readConfigMaps must list it. For cluster templates only.
                      properties:
                        name:
                          description: Name is the ConfigMap's name.
                          type: string
                        namespace:
                          description: Namespace is where the ConfigMap is.
                          type: string
                      required:
                      - name
                      - namespace
                      type: object
                    configMaps:
                      description: |-
                        ConfigMaps gives one set for each ConfigMap labelled undercoat.dev/params in Undercoat's
                        namespace, in the order of their names. For cluster templates only.
                      properties:
                        selector:
                          description: Selector narrows the ConfigMaps by their labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    custom:
                      description: Custom calls a generator of a Go program that embeds
                        the engine.
                      properties:
                        config:
                          description: Config is handed to it as JSON.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        name:
                          description: Name is the one under which the program added
                            it.
                          type: string
                      required:
                      - name
                      type: object
                    list:
                      description: List gives one set for each element.
                      properties:
                        elements:
                          description: Elements are maps, whose values may nest.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    matrix:
                      description: Matrix gives the product of two generators.
                      properties:
                        generators:
                          description: |-
                            Generators are exactly two. With goTemplate, the second may use the first's values as
                            {{ .params.x }}. One key with two values is an error.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - generators
                      type: object
                    merge:
                      description: Merge gives the first generator's sets, each overlaid
                        by later sets with the same keys.
                      properties:
                        generators:
                          description: Generators are two or more. Later ones win.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                          x-kubernetes-list-type: atomic
                        mergeKeys:
                          description: MergeKeys are the keys whose values must be
                            equal.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - generators
                      - mergeKeys
                      type: object
                    namespace:
                      description: Namespace gives one set, with namespace.name and
                        namespace.labels of the object's namespace.
                      type: object
                    selector:
                      description: Selector keeps the sets that it selects. Nested
                        keys are joined with dots, and any text is a value.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    template:
                      description: Template is merged over spec.template when one
                        of these sets is picked.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              goTemplate:
                description: |-
                  GoTemplate makes each string in template and each override value a Go template over .object,
                  .item, .params, .namespace, .cluster and .user. A result is one scalar of the field's type,
                  and an empty one leaves the field out. Without it, {{ }} is plain text.
                type: boolean
              goTemplateOptions:
                description: GoTemplateOptions may hold missingkey=error. By default
                  a missing key is empty.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              listKeys:
                description: |-
                  ListKeys gives keys to lists whose schema declares none, so that their items merge field by
                  field and "*" works.
                items:
                  description: ListKey says what tells the items of one list apart.
                  properties:
                    keys:
                      description: Keys are the fields that identify an item.
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    path:
                      description: Path is a JSON pointer to the list, with * for
                        the items of the lists on the way.
                      type: string
                  required:
                  - keys
                  - path
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lists:
                description: |-
                  Lists says what happens to a list that both the object and the template have. Merge, the
                  default, joins them item by item where items have a key. With Replace, the object's list
                  replaces the template's whole.
                enum:
                - Merge
                - Replace
                type: string
              match:
                description: |-
                  Match applies the template without an annotation. An empty match selects every object of the
                  target kind, except in Undercoat's own namespace and the excluded ones.
                properties:
                  conditions:
                    description: Conditions are CEL expressions over object, oldObject
                      and request, as in a webhook's matchConditions.
                    items:
                      description: Condition is one CEL test.
                      properties:
                        expression:
                          description: Expression must give a boolean.
                          type: string
                        name:
                          description: Name identifies the condition in messages.
                          type: string
                      required:
                      - expression
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  failurePolicy:
                    description: |-
                      FailurePolicy says what happens when the template fails on an object, or Undercoat is down.
                      Fail, the default, refuses the object. Ignore admits it without the template.
                    enum:
                    - Fail
                    - Ignore
                    type: string
                  names:
                    description: |-
                      Names selects by the object's name, with globs such as web-* and db-[0-9]. An entry that starts with ! excludes.
                      An object that has only a generateName is matched by that prefix.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  namespaceSelector:
                    description: |-
                      NamespaceSelector selects by the labels of the object's namespace. It always holds for an
                      object outside namespaces, and for a Namespace it reads that one's own labels.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  namespaces:
                    description: Namespaces selects by the name of the object's namespace,
                      with the same globs as names.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  objectSelector:
                    description: ObjectSelector selects by the object's labels, those
                      that other templates add included.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              mode:
                description: Mode is Apply, the default, or Audit, which changes nothing
                  and reports what would change.
                enum:
                - Apply
                - Audit
                type: string
              onUpdate:
                description: |-
                  OnUpdate says what an update of a stored object gets. With Keep, the default, an object that has
                  the template keeps it: a write that would undo its values goes through the templates again. With
                  Apply, every update of an object that names or matches the template does. With Ignore, none does.
                enum:
                - Keep
                - Apply
                - Ignore
                type: string
              overrides:
                description: 'Overrides are applied on top, in order, after the merge:
                  they win over the object.'
                items:
                  description: Override is one change on top of the object, for some
                    or all clusters.
                  properties:
                    clusterName:
                      description: ClusterName limits the entry to the cluster of
                        this name. A name may appear in one entry only.
                      type: string
                    clusterSelector:
                      description: ClusterSelector limits the entry to clusters with
                        these labels. With ClusterName, both must hold.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    patch:
                      description: Patch lists the operations, which run in order.
                        A failing test skips the whole entry.
                      items:
                        description: Operation is a JSON patch operation that is safe
                          to repeat.
                        properties:
                          from:
                            description: From belongs to move and copy, which are
                              refused because a second pass would repeat them.
                            type: string
                          op:
                            description: |-
                              Op is replace (the default), add, remove or test. Replace and add set a map key and create
                              missing parents. Add into a list does nothing when the item is there, and in a keyed list
                              replaces the item with that key. Remove of what is absent does nothing.
                            type: string
                          path:
                            description: |-
                              Path is a JSON pointer, with ~1 for a slash in a key. In a list, * is every item,
                              [key=value] and [=value] are the matching ones, and - is the end.
                            type: string
                          value:
                            description: Value is what to set, add or test for. A
                              test for null holds where the field is absent.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          where:
                            description: |-
                              Where is a CEL expression over object, oldObject, request and item, which is the innermost list
                              item that the path picks. False skips the operation for that item.
                            type: string
                        required:
                        - path
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    template:
                      description: |-
                        Template is a partial object that is merged on top: its values win over the object's own, and
                        what it does not name stays. It runs before patch.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    templateText:
                      description: |-
                        TemplateText is a partial object as one Go template, for if and range over structure. It is
                        merged on top after template, and needs goTemplate.
                      type: string
                    where:
                      description: Where is a CEL expression over object, oldObject
                        and request. False skips the entry.
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              skipContainers:
                description: |-
                  SkipContainers names containers that "*" passes over, in the template and in its overrides,
                  such as istio-proxy.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              skipContainersInParents:
                description: |-
                  SkipContainersInParents makes skipContainers hold for the templates that this one extends too.
                  It never weakens the overrides of a template that applies through its own match.
                type: boolean
              target:
                description: |-
                  Target is the kind that the template is shaped like, in any version. Pod when left out.
                  A Pod template can also be named on a sandbox, and then reaches the pod template inside it.
                properties:
                  group:
                    description: Group is the API group, such as batch. Leave it out
                      for the core group.
                    type: string
                  kind:
                    description: Kind is the kind's name, such as Job.
                    minLength: 1
                    type: string
                required:
                - kind
                type: object
              targets:
                description: Targets names several kinds in place of target. The template
                  must fit each of them.
                items:
                  description: Target names a kind.
                  properties:
                    group:
                      description: Group is the API group, such as batch. Leave it
                        out for the core group.
                      type: string
                    kind:
                      description: Kind is the kind's name, such as Job.
                      minLength: 1
                      type: string
                  required:
                  - kind
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              template:
                description: |-
                  Template is a partial object that is merged underneath: the object's own values win.
                  A container named "*" fills in every container. It may not hold the object's name,
                  namespace, generateName or status.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              templateText:
                description: |-
                  TemplateText is a whole YAML document as one Go template, for if and range over structure.
                  It merges over template, and needs goTemplate. A printed value always stays one scalar.
                type: string
              usableIn:
                description: |-
                  UsableIn selects the namespaces in which an object may name this template, or a BaseTemplate
                  build on it. Everywhere when left out. It does not limit match.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
            type: object
          status:
            description: Status says whether the template can be used. Undercoat writes
              it.
            properties:
              conditions:
                description: Conditions holds Ready. A template that is not Ready
                  refuses the objects that name it.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              mode:
                description: Mode is spec.mode, or Apply where that is left out.
                enum:
                - Apply
                - Audit
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              revision:
                description: |-
                  Revision is a hash of everything that the template applies. Objects carry it in the
                  annotation undercoat.dev/applied.
                type: string
              target:
                description: Target is the kind that the template is shaped like.
                  Several are separated by commas.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
