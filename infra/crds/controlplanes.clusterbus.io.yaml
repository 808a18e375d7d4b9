# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: controlplanes.clusterbus.io
spec:
  group: clusterbus.io
  scope: Namespaced
  names:
    kind: ControlPlane
    listKind: ControlPlaneList
    plural: controlplanes
    singular: controlplane
    categories:
      - clusterbus
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Version
          type: string
          jsonPath: .status.version
        - name: Endpoint
          type: string
          jsonPath: .status.endpoint
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: DataStore
          type: string
          jsonPath: .spec.dataStore
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A tenant's Kubernetes control plane, in pods on the hub.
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
              description: The control plane that is wanted. Only version is required.
              properties:
                version:
                  type: string
                  maxLength: 16
                  description: The Kubernetes version, such as v1.34.3, from v1.31.0 on. It goes up one minor version at a time, and never down.
                  pattern: ^(v1[.](3[1-9]|[4-9][0-9])[.](0|[1-9][0-9]*))$
                dataStore:
                  default: default
                  description: The DataStore that holds the tenant's objects. It cannot change.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: "the DataStore cannot change: create another control plane"
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                replicas:
                  default: 2
                  description: The number of pods.
                  type: integer
                  minimum: 1
                  maximum: 15
                service:
                  description: How the API server is reached.
                  default: {}
                  type: object
                  x-kubernetes-validations:
                    - rule: "!(has(self.type) && self.type == 'NodePort') || has(self.address)"
                      message: "a NodePort has no address of its own: set address to one that leads to the hub's nodes"
                    - rule: (has(self.type) && self.type == 'NodePort') || !has(self.nodePort)
                      message: "nodePort needs type: NodePort"
                  properties:
                    type:
                      default: ClusterIP
                      description: The Service's type.
                      type: string
                      enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                    port:
                      default: 6443
                      description: The Service's port.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    nodePort:
                      description: For NodePort only. Without it the hub picks one.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    address:
                      description: "The host name or IP address at which clients reach it. Default: that of the Service."
                      type: string
                      maxLength: 253
                      pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?|[0-9a-fA-F.]*:[0-9a-fA-F:.]*)$
                    advertiseAddress:
                      description: The IP address at which the tenant's pods reach it. Needed where the address is a host name.
                      type: string
                      maxLength: 45
                      pattern: ^([0-9a-fA-F:.]+)$
                    annotations:
                      description: The Service's annotations.
                      type: object
                      additionalProperties:
                        type: string
                certSANs:
                  description: Further host names and IP addresses for the API server's certificate.
                  maxItems: 100
                  type: array
                  items:
                    type: string
                    maxLength: 253
                    pattern: ^(([*][.])?[a-z0-9]([-a-z0-9.]*[a-z0-9])?|[0-9a-fA-F.]*:[0-9a-fA-F:.]*)$
                network:
                  description: The tenant's own network.
                  default: {}
                  type: object
                  properties:
                    serviceCidr:
                      default: 10.96.0.0/16
                      format: cidr
                      description: The addresses of the tenant's Services. It cannot change.
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: "the range of Services cannot change: create another control plane"
                      type: string
                      maxLength: 43
                    podCidr:
                      default: 10.244.0.0/16
                      format: cidr
                      description: The addresses of the tenant's pods. It cannot change.
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: "the range of pods cannot change: create another control plane"
                      type: string
                      maxLength: 43
                    dnsDomain:
                      default: cluster.local
                      description: The tenant's DNS domain. It cannot change.
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: "the DNS domain cannot change: create another control plane"
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                addons:
                  description: What is installed in the tenant. One that is switched off is removed.
                  default: {}
                  type: object
                  properties:
                    coreDNS:
                      default: false
                      description: Install CoreDNS.
                      type: boolean
                    kubeProxy:
                      default: false
                      description: Install kube-proxy.
                      type: boolean
                imageRepository:
                  default: registry.k8s.io
                  description: Where the images come from.
                  type: string
                  maxLength: 200
                  pattern: ^([a-z0-9]([-a-z0-9._:/]*[a-z0-9])?)$
                dnsImageRepository:
                  description: "Where the image coredns comes from. Default: imageRepository."
                  type: string
                  maxLength: 200
                  pattern: ^([a-z0-9]([-a-z0-9._:/]*[a-z0-9])?)$
                apiServer:
                  description: Settings of kube-apiserver.
                  type: object
                  properties:
                    extraArgs:
                      description: Further flags. One that clusterbus sets is refused.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - value
                        properties:
                          name:
                            type: string
                            maxLength: 100
                            description: The flag, without dashes in front.
                            pattern: ^([a-z][-a-z0-9]*)$
                          value:
                            type: string
                            maxLength: 4096
                            description: Its value.
                    resources:
                      description: The container's resources.
                      type: object
                      properties:
                        requests:
                          description: The resources that are reserved for it.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          description: The most resources that it may use.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                controllerManager:
                  description: Settings of kube-controller-manager.
                  type: object
                  properties:
                    extraArgs:
                      description: Further flags. One that clusterbus sets is refused.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - value
                        properties:
                          name:
                            type: string
                            maxLength: 100
                            description: The flag, without dashes in front.
                            pattern: ^([a-z][-a-z0-9]*)$
                          value:
                            type: string
                            maxLength: 4096
                            description: Its value.
                    resources:
                      description: The container's resources.
                      type: object
                      properties:
                        requests:
                          description: The resources that are reserved for it.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          description: The most resources that it may use.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                scheduler:
                  description: Settings of kube-scheduler.
                  type: object
                  properties:
                    extraArgs:
                      description: Further flags. One that clusterbus sets is refused.
                      maxItems: 64
                      type: array
                      items:
                        type: object
                        required:
                          - name
                          - value
                        properties:
                          name:
                            type: string
                            maxLength: 100
                            description: The flag, without dashes in front.
                            pattern: ^([a-z][-a-z0-9]*)$
                          value:
                            type: string
                            maxLength: 4096
                            description: Its value.
                    resources:
                      description: The container's resources.
                      type: object
                      properties:
                        requests:
                          description: The resources that are reserved for it.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          description: The most resources that it may use.
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                nodeSelector:
                  description: Labels of the hub's nodes that run the pods.
                  type: object
                  additionalProperties:
                    type: string
                tolerations:
                  description: The pods' tolerations.
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        description: The taint's key.
                        type: string
                      operator:
                        description: Whether the value must match.
                        type: string
                        enum:
                          - Equal
                          - Exists
                      value:
                        description: The taint's value.
                        type: string
                      effect:
                        description: The taint's effect.
                        type: string
                        enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                      tolerationSeconds:
                        description: "For NoExecute: how long a pod stays."
                        type: integer
            status:
              description: What was last observed.
              type: object
              properties:
                endpoint:
                  type: string
                  description: The URL of the tenant's API server.
                advertiseAddress:
                  type: string
                  description: The IP address behind the tenant's own kubernetes Service.
                version:
                  type: string
                  description: The last version that all pods ran.
                targetVersion:
                  type: string
                  description: "The version that new pods get: that of the spec, unless it is refused."
                kubeconfigSecretName:
                  type: string
                  description: The Secret in this namespace that holds an administrator's kubeconfig, under the key value.
                caCertHash:
                  type: string
                  description: The hash of the CA's public key, as kubeadm join takes it.
                certificatesExpirationTime:
                  type: string
                  format: date-time
                  description: When the certificates expire, unless they are renewed.
                bootstrapTokenSecretName:
                  type: string
                  description: The Secret in this namespace that holds a token for kubeadm join, under the key token.
                bootstrapTokenExpirationTime:
                  type: string
                  format: date-time
                  description: When that token expires.
                dataStorePrefix:
                  type: string
                  description: What the tenant's keys in etcd begin with.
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
