# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bundlerevisions.clusterbus.io
spec:
  group: clusterbus.io
  scope: Cluster
  names:
    kind: BundleRevision
    listKind: BundleRevisionList
    plural: bundlerevisions
    singular: bundlerevision
    categories:
      - clusterbus
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Bundle
          type: string
          jsonPath: .spec.bundle
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A copy of a FleetBundle's template, which clusterbus keeps while a member or the history needs it.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - format
                - bundle
                - digest
                - kinds
                - template
              description: Written by clusterbus.
              properties:
                format:
                  type: number
                  description: The version of this record.
                  enum:
                    - 1
                bundle:
                  type: string
                  maxLength: 253
                  description: The FleetBundle's name.
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                digest:
                  type: string
                  maxLength: 16
                  description: The digest of the template.
                  pattern: ^([0-9a-f]{16})$
                kinds:
                  maxItems: 1024
                  type: array
                  description: The kinds of its objects, such as Deployment.apps. Tasks may touch these.
                  items:
                    type: string
                    maxLength: 400
                template:
                  type: object
                  description: The template.
                  properties:
                    manifests:
                      default: []
                      description: The objects.
                      maxItems: 256
                      type: array
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: has(self.object) != has(self.content)
                            message: "give either object or content: clusterbus pack turns file, kustomize and helm into content"
                        properties:
                          object:
                            description: One object of any kind, or a List.
                            type: object
                            required:
                              - apiVersion
                              - kind
                            x-kubernetes-validations:
                              - rule: self.kind.endsWith('List') || has(self.metadata) && has(self.metadata.name)
                                message: an object needs metadata.name
                              - rule: "!has(self.metadata) || !has(self.metadata.__namespace__) || self.metadata.__namespace__ != 'clusterbus-system'"
                                message: "clusterbus-system is reserved for clusterbus: use another namespace"
                              - rule: self.apiVersion != 'v1' || self.kind != 'Namespace' || !has(self.metadata) || !has(self.metadata.name) || self.metadata.name != 'clusterbus-system'
                                message: "clusterbus-system is reserved for clusterbus: use another namespace"
                              - rule: self.apiVersion != 'v1' || self.kind != 'Secret' || !has(dyn(self).data) && !has(dyn(self).stringData)
                                message: "a Secret in a bundle has no data or stringData: keep it in the hub's clusterbus-system, and name it in secrets"
                            properties:
                              apiVersion:
                                type: string
                                minLength: 1
                                maxLength: 317
                                description: Such as apps/v1.
                              kind:
                                type: string
                                maxLength: 63
                                description: Such as Deployment.
                                pattern: ^([A-Z][A-Za-z0-9-]*)$
                              metadata:
                                description: Its name, namespace, labels and annotations are delivered.
                                type: object
                                properties:
                                  name:
                                    description: Required, except in a List.
                                    type: string
                                    minLength: 1
                                    maxLength: 253
                                  namespace:
                                    description: Any but clusterbus-system.
                                    type: string
                                    maxLength: 63
                                x-kubernetes-preserve-unknown-fields: true
                              data:
                                description: Not in a Secret.
                                x-kubernetes-preserve-unknown-fields: true
                              stringData:
                                description: Not in a Secret.
                                x-kubernetes-preserve-unknown-fields: true
                              items:
                                description: The objects of a List.
                                maxItems: 256
                                type: array
                                items:
                                  type: object
                                  required:
                                    - apiVersion
                                    - kind
                                  x-kubernetes-validations:
                                    - rule: self.kind.endsWith('List') || has(self.metadata) && has(self.metadata.name)
                                      message: an object needs metadata.name
                                    - rule: "!has(self.metadata) || !has(self.metadata.__namespace__) || self.metadata.__namespace__ != 'clusterbus-system'"
                                      message: "clusterbus-system is reserved for clusterbus: use another namespace"
                                    - rule: self.apiVersion != 'v1' || self.kind != 'Namespace' || !has(self.metadata) || !has(self.metadata.name) || self.metadata.name != 'clusterbus-system'
                                      message: "clusterbus-system is reserved for clusterbus: use another namespace"
                                    - rule: self.apiVersion != 'v1' || self.kind != 'Secret' || !has(dyn(self).data) && !has(dyn(self).stringData)
                                      message: "a Secret in a bundle has no data or stringData: keep it in the hub's clusterbus-system, and name it in secrets"
                                  properties:
                                    apiVersion:
                                      type: string
                                      minLength: 1
                                      maxLength: 317
                                      description: Such as apps/v1.
                                    kind:
                                      type: string
                                      maxLength: 63
                                      description: Such as Deployment.
                                      pattern: ^([A-Z][A-Za-z0-9-]*)$
                                    metadata:
                                      description: Its name, namespace, labels and annotations are delivered.
                                      type: object
                                      properties:
                                        name:
                                          description: Required, except in a List.
                                          type: string
                                          minLength: 1
                                          maxLength: 253
                                        namespace:
                                          description: Any but clusterbus-system.
                                          type: string
                                          maxLength: 63
                                      x-kubernetes-preserve-unknown-fields: true
                                    data:
                                      description: Not in a Secret.
                                      x-kubernetes-preserve-unknown-fields: true
                                    stringData:
                                      description: Not in a Secret.
                                      x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-preserve-unknown-fields: true
                          content:
                            description: The name of a BundleContent, from clusterbus pack.
                            type: string
                            maxLength: 71
                            pattern: ^(sha256-[0-9a-f]{64})$
                          clusterSelector:
                            description: "The members that get it. Default: all."
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all be there, with these values.
                                maxProperties: 64
                                x-kubernetes-validations:
                                  - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                                    message: each key must be a label key, such as team or example.com/team
                                type: object
                                additionalProperties:
                                  type: string
                                  maxLength: 63
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              matchExpressions:
                                description: Requirements that must all hold.
                                maxItems: 64
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  x-kubernetes-validations:
                                    - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                      message: give values with In and NotIn, and none with Exists and DoesNotExist
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                      description: The label's key.
                                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How the label relates to the values.
                                    values:
                                      description: For In and NotIn only.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    secrets:
                      default: []
                      description: Secrets of the hub. Their data is no part of a revision.
                      x-kubernetes-validations:
                        - rule: self.all(one, self.exists_one(other, other.name == one.name && other.__namespace__ == one.__namespace__))
                          message: "two entries have the same namespace and name: remove one"
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - from
                          - namespace
                          - name
                        x-kubernetes-validations:
                          - rule: self.__namespace__ != 'clusterbus-system'
                            message: "clusterbus-system is reserved for clusterbus: use another namespace"
                        properties:
                          from:
                            type: string
                            maxLength: 253
                            description: "A Secret in the hub's clusterbus-system, with the label clusterbus.io/deliverable: true."
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          namespace:
                            type: string
                            maxLength: 63
                            description: Its namespace on the member.
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          name:
                            type: string
                            maxLength: 253
                            description: Its name on the member.
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    rules:
                      default: []
                      description: All that match an object apply to it, in order.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - target
                        x-kubernetes-validations:
                          - rule: "!has(self.recreate) || !self.recreate || has(self.target.group) && !(self.target.group in ['', 'apiextensions.k8s.io']) || !(self.target.kind in ['CustomResourceDefinition', 'Namespace', 'PersistentVolume', 'PersistentVolumeClaim'])"
                            message: a CRD, a Namespace, a volume or a claim is never recreated, since data would be lost with it
                        properties:
                          target:
                            type: object
                            required:
                              - kind
                            description: The objects that the rule is for.
                            properties:
                              kind:
                                type: string
                                maxLength: 63
                                description: Such as Deployment.
                                pattern: ^([A-Z][A-Za-z0-9-]*)$
                              group:
                                description: "The API group, which is empty for the core group. Default: any."
                                type: string
                                maxLength: 253
                                pattern: ^([a-z0-9.-]*)$
                              namespace:
                                description: "Default: any."
                                type: string
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              name:
                                description: "Default: any."
                                type: string
                                minLength: 1
                                maxLength: 253
                              selector:
                                description: "Selects objects by their labels. Default: all."
                                type: object
                                properties:
                                  matchLabels:
                                    description: Labels that must all be there, with these values.
                                    maxProperties: 64
                                    x-kubernetes-validations:
                                      - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                                        message: each key must be a label key, such as team or example.com/team
                                    type: object
                                    additionalProperties:
                                      type: string
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                  matchExpressions:
                                    description: Requirements that must all hold.
                                    maxItems: 64
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                      x-kubernetes-validations:
                                        - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                          message: give values with In and NotIn, and none with Exists and DoesNotExist
                                      properties:
                                        key:
                                          type: string
                                          maxLength: 317
                                          description: The label's key.
                                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                        operator:
                                          type: string
                                          enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                          description: How the label relates to the values.
                                        values:
                                          description: For In and NotIn only.
                                          type: array
                                          items:
                                            type: string
                                            maxLength: 63
                                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          clusterSelector:
                            description: "The members that the rule is for. Default: all."
                            type: object
                            properties:
                              matchLabels:
                                description: Labels that must all be there, with these values.
                                maxProperties: 64
                                x-kubernetes-validations:
                                  - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                                    message: each key must be a label key, such as team or example.com/team
                                type: object
                                additionalProperties:
                                  type: string
                                  maxLength: 63
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              matchExpressions:
                                description: Requirements that must all hold.
                                maxItems: 64
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  x-kubernetes-validations:
                                    - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                      message: give values with In and NotIn, and none with Exists and DoesNotExist
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                      description: The label's key.
                                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                      description: How the label relates to the values.
                                    values:
                                      description: For In and NotIn only.
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          keep:
                            description: JSON pointers, such as /spec/replicas, that are set at creation and are the member's from then on.
                            maxItems: 32
                            type: array
                            items:
                              type: string
                              maxLength: 512
                              pattern: ^((\/([^/~]|~[01])+)+)$
                          recreate:
                            description: When an immutable field differs, delete the object and create it. Never a Namespace or a claim.
                            type: boolean
                          drift:
                            description: "Exact also removes what others have added on a member. Default: Repair."
                            type: string
                            enum:
                              - Repair
                              - Exact
                          patch:
                            description: A JSON patch. It cannot change an object's identity.
                            maxItems: 64
                            type: array
                            items:
                              type: object
                              required:
                                - op
                                - path
                              x-kubernetes-validations:
                                - rule: "(has(dyn(self).value) ? 1 : 0) + (has(self.expression) ? 1 : 0) == (self.op in ['add', 'replace', 'test'] ? 1 : 0)"
                                  message: give either value or expression with add, replace and test, and neither with remove, move and copy
                                - rule: has(self.from) == (self.op in ['move', 'copy'])
                                  message: give from with move and copy, and with no other op
                                - rule: self.op == 'test' || !(self.path in ['/apiVersion', '/kind', '/metadata/name', '/metadata/namespace']) && !(self.op == 'move' && has(self.from) && self.from in ['/apiVersion', '/kind', '/metadata/name', '/metadata/namespace'])
                                  message: a patch cannot change an object's apiVersion, kind, name or namespace
                              properties:
                                op:
                                  type: string
                                  enum:
                                    - add
                                    - remove
                                    - replace
                                    - move
                                    - copy
                                    - test
                                  description: As in RFC 6902.
                                path:
                                  type: string
                                  maxLength: 512
                                  description: A JSON pointer, such as /spec/replicas.
                                  pattern: ^((\/([^/~]|~[01])*)+)$
                                from:
                                  description: For move and copy.
                                  type: string
                                  maxLength: 512
                                  pattern: ^((\/([^/~]|~[01])*)+)$
                                value:
                                  description: For add, replace and test.
                                  x-kubernetes-preserve-unknown-fields: true
                                expression:
                                  description: "In place of value: CEL over cluster."
                                  type: string
                                  minLength: 1
                                  maxLength: 4096
                          omit:
                            description: The members do not get these objects.
                            type: boolean
                          healthy:
                            description: CEL over self, in place of the default judgement.
                            type: string
                            minLength: 1
                            maxLength: 4096
                          failed:
                            description: CEL over self, in place of the default judgement.
                            type: string
                            minLength: 1
                            maxLength: 4096
                          stage:
                            description: Moves the objects in the order of delivery.
                            type: integer
                            minimum: 0
                            maximum: 99
            status:
              description: What was last observed.
              type: object
              default:
                conditions: []
              properties:
                conditions:
                  default: []
                  description: Standard conditions, one of each type.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        minLength: 1
                        maxLength: 316
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        maxLength: 1024
                        description: Why, in one CamelCase word.
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      message:
                        type: string
                        maxLength: 32768
                        description: Why, for people.
                      observedGeneration:
                        description: The metadata.generation that it was set for.
                        type: integer
                        minimum: 0
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When its status last changed.
          required:
            - spec
