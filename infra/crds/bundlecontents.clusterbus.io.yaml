# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bundlecontents.clusterbus.io
spec:
  group: clusterbus.io
  scope: Cluster
  names:
    kind: BundleContent
    listKind: BundleContentList
    plural: bundlecontents
    singular: bundlecontent
    categories:
      - clusterbus
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: Objects for FleetBundles, from clusterbus pack. Its name is sha256- and the digest of its data.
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
                - data
              description: It cannot change.
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: "a BundleContent cannot change: run clusterbus pack again"
              properties:
                format:
                  default: 1
                  description: The version of the encoding.
                  type: number
                  enum:
                    - 1
                data:
                  type: string
                  minLength: 1
                  maxLength: 240000
                  description: A JSON array of objects, gzipped, in base64.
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
