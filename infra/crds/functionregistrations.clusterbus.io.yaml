# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: functionregistrations.clusterbus.io
spec:
  group: clusterbus.io
  scope: Cluster
  names:
    kind: FunctionRegistration
    listKind: FunctionRegistrationList
    plural: functionregistrations
    singular: functionregistration
    categories:
      - clusterbus
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: "On"
          type: string
          jsonPath: .spec.on.kind
        - name: Watching
          type: string
          jsonPath: .status.conditions[?(@.type=="Watching")].status
        - name: Paused
          type: boolean
          jsonPath: .spec.paused
        - name: Version
          type: string
          jsonPath: .spec.version
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: What the watcher knows of a function. Its workers write it, and it outlives them and the bus.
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
                - version
                - "on"
              description: The function's declarations.
              properties:
                version:
                  type: string
                  description: A hash of the code. When it changes, each object is run again.
                "on":
                  type: object
                  required:
                    - apiVersion
                    - kind
                  description: The kind that it reconciles.
                  properties:
                    apiVersion:
                      type: string
                      description: group/version, or group/* for the version that the hub prefers.
                    kind:
                      type: string
                      description: The kind.
                filter:
                  description: "Which objects of that kind it reconciles. Default: all."
                  type: object
                  properties:
                    selector:
                      description: Selects by the objects' labels.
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
                    namespaces:
                      description: Only objects in these namespaces.
                      type: array
                      items:
                        type: string
                statusChanges:
                  default: false
                  description: Whether a change of status alone causes a run.
                  type: boolean
                conditionChanges:
                  default: []
                  description: The condition types for which a change of status causes a run, and perhaps status.version.
                  type: array
                  items:
                    type: string
                owns:
                  default: []
                  description: The kinds of its children.
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                    properties:
                      apiVersion:
                        type: string
                        description: group/version, or group/* for the version that the hub prefers.
                      kind:
                        type: string
                        description: The kind.
                watches:
                  default: []
                  description: Other kinds that concern its objects.
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                    properties:
                      apiVersion:
                        type: string
                        description: group/version, or group/* for the version that the hub prefers.
                      kind:
                        type: string
                        description: The kind.
                      mapped:
                        default: false
                        description: Whether the function maps these objects to its own.
                        type: boolean
                      whole:
                        default: false
                        description: Whether events carry whole objects.
                        type: boolean
                sends:
                  default: []
                  description: The kinds that it may send to members.
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                    properties:
                      apiVersion:
                        type: string
                        description: group/version, or group/* for the version that the hub prefers.
                      kind:
                        type: string
                        description: The kind.
                reads:
                  description: The kinds that it may get and list in members.
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                    properties:
                      apiVersion:
                        type: string
                        description: group/version, or group/* for the version that the hub prefers.
                      kind:
                        type: string
                        description: The kind.
                      plural:
                        description: For the RBAC of a kind that the hub lacks.
                        type: string
                batch:
                  description: Whether one run serves many objects.
                  type: boolean
                timeoutSeconds:
                  default: 120
                  description: How long a run may take.
                  type: integer
                  minimum: 1
                url:
                  description: Where the dispatcher calls it. `serve --url` sets it.
                  type: string
                  maxLength: 2048
                  pattern: ^https?:\/\/[^/@]+(\/.*)?$
                expires:
                  description: The paths of fields that hold a time of expiry, by what expires.
                  type: object
                  additionalProperties:
                    type: string
                paused:
                  default: false
                  description: While true, no run begins. No work is lost.
                  type: boolean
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
