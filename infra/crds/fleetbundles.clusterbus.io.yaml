# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleetbundles.clusterbus.io
spec:
  group: clusterbus.io
  scope: Cluster
  names:
    kind: FleetBundle
    listKind: FleetBundleList
    plural: fleetbundles
    singular: fleetbundle
    categories:
      - clusterbus
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Revision
          type: integer
          jsonPath: .status.revision
        - name: Stable
          type: integer
          jsonPath: .status.stableRevision
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Members
          type: integer
          jsonPath: .status.members
        - name: Healthy
          type: integer
          jsonPath: .status.healthy
        - name: Failed
          type: integer
          jsonPath: .status.failed
        - name: Offline
          type: integer
          jsonPath: .status.offline
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: "An add-on for members: manifests of any kind, which are rolled out in waves. Nothing runs on the hub."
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
                - clusterNamespaces
                - template
              description: What goes where, and how it is rolled out.
              properties:
                clusterNamespaces:
                  minItems: 1
                  type: array
                  description: Only members that are declared in these namespaces.
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                clusterSelector:
                  default: {}
                  description: Selects MemberClusters by their labels. Empty selects all.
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
                adopt:
                  default: false
                  description: Also manage what a member already had under the same name.
                  type: boolean
                prune:
                  default: Resources
                  description: What is deleted once a revision drops it. All includes CRDs, Namespaces, volumes and claims.
                  type: string
                  enum:
                    - None
                    - Resources
                    - All
                pruneLimit:
                  default: 20
                  description: More deletions than this on one member in an hour are held.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                onRemoval:
                  default: Orphan
                  description: Delete prunes what it created on a member when it is deleted, or stops selecting that member.
                  type: string
                  enum:
                    - Orphan
                    - Delete
                dependsOn:
                  default: []
                  description: On each member, an install or an upgrade waits until these bundles are healthy there.
                  maxItems: 32
                  type: array
                  items:
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                template:
                  type: object
                  description: What is delivered. Any change here is a new revision.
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
                rollout:
                  description: How a new revision reaches the members.
                  default: {}
                  type: object
                  properties:
                    waves:
                      description: "The last has no clusterSelector. Default: one wave, all at once."
                      x-kubernetes-validations:
                        - rule: "!has(self[size(self) - 1].clusterSelector)"
                          message: "the last wave takes all other members: remove its clusterSelector, or add a wave without one"
                        - rule: self.all(wave, self.exists_one(other, other.name == wave.name))
                          message: each wave needs a name of its own
                      minItems: 1
                      maxItems: 16
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            maxLength: 63
                            description: Names the wave in the status, in events and in approvals.
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          clusterSelector:
                            description: A member is in the first wave that selects it.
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
                          maxConcurrent:
                            x-kubernetes-int-or-string: true
                            description: "The most members that are admitted and not healthy yet. Default: 100%."
                            x-kubernetes-validations:
                              - rule: type(self) != int || self >= 1
                                message: give a number from 1, or a percentage such as 20%
                            pattern: ^(100|[1-9][0-9]?)%$
                          maxFailed:
                            x-kubernetes-int-or-string: true
                            description: "The most members that may fail before the rollout does. Default: 0."
                            x-kubernetes-validations:
                              - rule: type(self) != int || self >= 0
                                message: give a number from 0, or a percentage such as 20%
                            pattern: ^(100|[1-9]?[0-9])%$
                          soak:
                            description: How long the wave must stay healthy before the next begins.
                            type: string
                            maxLength: 32
                            pattern: ^(([0-9]+(ms|s|m|h|d))+)$
                          approval:
                            description: The wave waits for an approval of this revision.
                            type: boolean
                    timeout:
                      default: 10m
                      description: From a member's admission until it must be healthy.
                      x-kubernetes-validations:
                        - rule: self.matches('[1-9]')
                          message: "no member can be healthy in no time: give a duration such as 10m"
                      type: string
                      maxLength: 32
                      pattern: ^(([0-9]+(ms|s|m|h|d))+)$
                    onFailure:
                      default: Halt
                      description: Halt admits no more members. Rollback also returns those that were touched to the stable revision.
                      type: string
                      enum:
                        - Halt
                        - Rollback
                    paused:
                      default: false
                      description: Admits no more members. Repair goes on.
                      type: boolean
            status:
              description: What was last observed.
              type: object
              properties:
                observedGeneration:
                  default: 0
                  description: The metadata.generation that this status is for.
                  type: integer
                  minimum: 0
                revision:
                  type: integer
                  description: The newest revision.
                  minimum: 1
                stableRevision:
                  type: integer
                  description: The last revision that passed all waves.
                  minimum: 1
                stableDigest:
                  type: string
                  maxLength: 16
                  description: The digest of the stable revision's template.
                  pattern: ^([0-9a-f]{16})$
                phase:
                  type: string
                  enum:
                    - Progressing
                    - AwaitingApproval
                    - Paused
                    - Halted
                    - RolledBack
                    - Complete
                  description: Where the rollout of the newest revision stands.
                members:
                  type: integer
                  description: "The members that it selects: the sum of healthy, progressing, waiting, failed and offline."
                  minimum: 0
                healthy:
                  type: integer
                  description: Members that are healthy at the revision that they should end at.
                  minimum: 0
                progressing:
                  type: integer
                  description: Members that are admitted, and not healthy yet.
                  minimum: 0
                waiting:
                  type: integer
                  description: Members that wait for their turn, or for a bundle that this one depends on.
                  minimum: 0
                failed:
                  type: integer
                  description: Members that have failed, or were not healthy in time.
                  minimum: 0
                offline:
                  type: integer
                  description: Members that are paused or not Ready, and were not admitted.
                  minimum: 0
                held:
                  type: integer
                  description: Members on which deletions of its objects are held.
                  minimum: 0
                waves:
                  maxItems: 16
                  type: array
                  description: The waves, in order.
                  items:
                    type: object
                    required:
                      - name
                      - phase
                      - members
                      - healthy
                      - progressing
                      - waiting
                      - failed
                      - offline
                    properties:
                      name:
                        type: string
                        description: The wave's name.
                      phase:
                        type: string
                        enum:
                          - Pending
                          - AwaitingApproval
                          - Progressing
                          - Soaking
                          - Passed
                          - Failed
                        description: Where the wave stands.
                      members:
                        type: integer
                        description: "The members that it selects: the sum of healthy, progressing, waiting, failed and offline."
                        minimum: 0
                      healthy:
                        type: integer
                        description: Members that are healthy at the revision that they should end at.
                        minimum: 0
                      progressing:
                        type: integer
                        description: Members that are admitted, and not healthy yet.
                        minimum: 0
                      waiting:
                        type: integer
                        description: Members that wait for their turn, or for a bundle that this one depends on.
                        minimum: 0
                      failed:
                        type: integer
                        description: Members that have failed, or were not healthy in time.
                        minimum: 0
                      offline:
                        type: integer
                        description: Members that are paused or not Ready, and were not admitted.
                        minimum: 0
                      soakUntil:
                        description: "While it soaks: when it passes, if it stays healthy."
                        type: string
                      approval:
                        description: The token that approves this wave of this revision, in the annotation clusterbus.io/approve.
                        type: string
                failures:
                  maxItems: 5
                  type: array
                  description: The first failed members, by name.
                  items:
                    type: object
                    required:
                      - cluster
                      - message
                    properties:
                      cluster:
                        type: string
                        description: NAMESPACE/NAME of the MemberCluster.
                      message:
                        type: string
                        description: The start of what has failed there.
                history:
                  maxItems: 10
                  type: array
                  description: The last revisions, oldest first.
                  items:
                    type: object
                    required:
                      - revision
                      - digest
                      - startedAt
                    properties:
                      revision:
                        type: integer
                        description: The revision's number.
                        minimum: 1
                      digest:
                        type: string
                        maxLength: 16
                        description: The digest of its template.
                        pattern: ^([0-9a-f]{16})$
                      startedAt:
                        type: string
                        description: When its rollout began.
                      endedAt:
                        description: When its rollout ended.
                        type: string
                      outcome:
                        description: How its rollout ended.
                        type: string
                        enum:
                          - Complete
                          - Halted
                          - RolledBack
                          - Superseded
                      undoes:
                        description: "For an undo: the revision whose template it has."
                        type: integer
                        minimum: 1
                      message:
                        description: Why it failed.
                        type: string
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
              default:
                conditions: []
          required:
            - spec
