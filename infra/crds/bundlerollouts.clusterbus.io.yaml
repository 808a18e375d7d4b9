# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bundlerollouts.clusterbus.io
spec:
  group: clusterbus.io
  scope: Cluster
  names:
    kind: BundleRollout
    listKind: BundleRolloutList
    plural: bundlerollouts
    singular: bundlerollout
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
          jsonPath: .spec.current.revision
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: What has been decided in the rollout of the FleetBundle of the same name. Only clusterbus writes it.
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
              description: Written by clusterbus.
              properties:
                format:
                  type: number
                  description: The version of this record.
                  enum:
                    - 1
                current:
                  description: The newest revision.
                  type: object
                  required:
                    - revision
                    - digest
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
                stable:
                  description: The last revision that passed all waves.
                  type: object
                  required:
                    - revision
                    - digest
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
                specDigest:
                  description: The digest of the FleetBundle's template. After an undo, it differs from the newest revision's.
                  type: string
                  maxLength: 16
                  pattern: ^([0-9a-f]{16})$
                passed:
                  description: The waves that the newest revision has passed, in order.
                  maxItems: 16
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        description: The wave's name.
                      clusterSelector:
                        description: Its selector then.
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
                wave:
                  description: The wave that has begun, and not passed.
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      description: The wave's name.
                    clusterSelector:
                      description: Its selector then.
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
                    soakingSince:
                      description: Since when it has been healthy.
                      type: string
                    relapses:
                      description: How often it lost its health during the soak.
                      type: integer
                      minimum: 0
                admissions:
                  description: The members that are admitted to the newest revision, until it has passed all waves.
                  type: array
                  items:
                    type: object
                    required:
                      - wave
                      - at
                      - members
                    properties:
                      wave:
                        type: string
                        description: The wave's name.
                      at:
                        type: string
                        description: When they were admitted.
                      proven:
                        description: They have been healthy at this revision.
                        type: boolean
                      members:
                        type: string
                        description: Short hashes of the MemberClusters' UIDs, joined by spaces.
                failure:
                  description: Set once the newest revision has failed.
                  type: object
                  required:
                    - rollback
                    - policy
                  properties:
                    rollback:
                      type: boolean
                      description: Whether the members return to the stable revision.
                    policy:
                      type: string
                      description: A digest of the waves, timeout and onFailure that it was judged by.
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
