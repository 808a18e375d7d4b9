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
                            message: give either object or content
                        properties:
                          object:
                            description: One object, of any kind.
                            type: object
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
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - from
                          - namespace
                          - name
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
                            description: In place of the spec's drift, for these objects.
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
