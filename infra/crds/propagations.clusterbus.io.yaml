# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: propagations.clusterbus.io
spec:
  group: clusterbus.io
  scope: Cluster
  names:
    kind: Propagation
    listKind: PropagationList
    plural: propagations
    singular: propagation
    categories:
      - clusterbus
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Adopt
          type: boolean
          jsonPath: .spec.adopt
        - name: Prune
          type: string
          jsonPath: .spec.prune
        - name: Members
          type: integer
          jsonPath: .status.members
        - name: Synced
          type: integer
          jsonPath: .status.synced
        - name: Pending
          type: integer
          jsonPath: .status.pending
        - name: Failed
          type: integer
          jsonPath: .status.failed
        - name: Offline
          type: integer
          jsonPath: .status.offline
        - name: Held
          type: integer
          jsonPath: .status.held
        - name: Healthy
          type: integer
          jsonPath: .status.healthy
        - name: Matched
          type: string
          jsonPath: .status.conditions[?(@.type=="Matched")].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Selects which of the hub's namespaces, and what in them, go to which members.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              description: What goes where. An empty spec, {}, sends every namespace to every member.
              x-kubernetes-validations:
                - rule: size(self.resources) == 0 || size(self.clusterNamespaces) > 0
                  message: "with resources, list in clusterNamespaces the namespaces whose members may have them: whoever declares a member also sets its labels"
              properties:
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
                clusterNamespaces:
                  default: []
                  description: Only members that are declared in these namespaces. Empty allows all. Required with resources.
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                namespaceSelector:
                  default: {}
                  description: Selects namespaces by their labels. Empty selects all.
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
                resources:
                  default: []
                  description: "Besides the namespaces: these objects, from inside them."
                  maxItems: 64
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                    properties:
                      apiVersion:
                        type: string
                        maxLength: 317
                        description: v1, or group/version.
                        pattern: ^([a-z0-9.-]+[/][a-z0-9]+|v1)$
                      kind:
                        type: string
                        maxLength: 63
                        description: "A namespaced kind, such as RoleBinding. A Secret needs the label clusterbus.io/deliverable: true."
                        pattern: ^[A-Z][A-Za-z0-9-]*$
                      selector:
                        default: {}
                        description: Selects objects of the kind by their labels. Empty selects all.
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
                  default: None
                  description: What is deleted from members once it is no longer sent. All includes namespaces, with all in them.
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
                drift:
                  default: Repair
                  type: string
                  enum:
                    - Repair
                    - Exact
                  description: Repair puts back the fields that are sent. Exact also removes what others have added on a member.
                rules:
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
                hubOnlyKeys:
                  description: Changes the list of label and annotation keys that bind an object to the hub, and are not copied.
                  type: object
                  properties:
                    add:
                      description: Further keys that are not copied. A * stands for any text.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        maxLength: 317
                        pattern: ^([-A-Za-z0-9_./*]+)$
                    remove:
                      description: Keys that are copied although the built-in list has them. A * stands for any text.
                      maxItems: 64
                      type: array
                      items:
                        type: string
                        maxLength: 317
                        pattern: ^([-A-Za-z0-9_./*]+)$
            status:
              description: What was last observed.
              type: object
              properties:
                members:
                  type: integer
                  description: "The members that it selects: the sum of synced, pending, failed and offline."
                  minimum: 0
                synced:
                  type: integer
                  description: Members that hold all that it selects for them.
                  minimum: 0
                pending:
                  type: integer
                  description: Members that have yet to confirm some of its objects.
                  minimum: 0
                failed:
                  type: integer
                  description: Members that refused some of its objects, or all if one of its kinds cannot be read on the hub.
                  minimum: 0
                offline:
                  type: integer
                  description: Members whose Ready condition is False.
                  minimum: 0
                held:
                  type: integer
                  description: Members on which deletions of its objects are held.
                  minimum: 0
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
                healthy:
                  type: integer
                  description: Members on which all its workloads are healthy. Set only if it names a kind of workload.
                  minimum: 0
                unhealthy:
                  maxItems: 5
                  type: array
                  description: The first of the other members, beginning with those on which a workload has failed.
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
                        description: The first workloads that are not healthy there, and why.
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
          x-kubernetes-validations:
            - rule: has(self.spec)
              message: spec is missing. What goes where. An empty spec, {}, sends every namespace to every member.
