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
