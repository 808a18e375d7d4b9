# Written by "npm run generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memberclusters.clusterbus.io
spec:
  group: clusterbus.io
  scope: Namespaced
  names:
    kind: MemberCluster
    listKind: MemberClusterList
    plural: memberclusters
    singular: membercluster
    categories:
      - clusterbus
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Driver
          type: string
          jsonPath: .status.driver
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Synced
          type: string
          jsonPath: .status.conditions[?(@.type=="Synced")].status
        - name: Version
          type: string
          jsonPath: .status.version
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Endpoint
          type: string
          jsonPath: .status.endpoint
          priority: 1
        - name: Paused
          type: boolean
          jsonPath: .spec.paused
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Provisioned")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: "A cluster of the fleet: how it is made or reached, and how it is doing."
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              description: 'Give exactly one driver block: local, imported, agent, hosted, gke, aks, custom, for example "imported: {}" for a cluster that has a kubeconfig.'
              x-kubernetes-validations:
                - rule: "(has(self.local) ? 1 : 0) + (has(self.imported) ? 1 : 0) + (has(self.agent) ? 1 : 0) + (has(self.hosted) ? 1 : 0) + (has(self.gke) ? 1 : 0) + (has(self.aks) ? 1 : 0) + (has(self.custom) ? 1 : 0) >= 1"
                  message: 'no driver is set: add one of local, imported, agent, hosted, gke, aks, custom, for example "imported: {}" for a cluster that has a kubeconfig'
                - rule: "(has(self.local) ? 1 : 0) + (has(self.imported) ? 1 : 0) + (has(self.agent) ? 1 : 0) + (has(self.hosted) ? 1 : 0) + (has(self.gke) ? 1 : 0) + (has(self.aks) ? 1 : 0) + (has(self.custom) ? 1 : 0) <= 1"
                  message: "more than one driver is set: keep exactly one of local, imported, agent, hosted, gke, aks, custom"
                - rule: has(self.local) == has(oldSelf.local) && has(self.imported) == has(oldSelf.imported) && has(self.agent) == has(oldSelf.agent) && has(self.hosted) == has(oldSelf.hosted) && has(self.gke) == has(oldSelf.gke) && has(self.aks) == has(oldSelf.aks) && has(self.custom) == has(oldSelf.custom)
                  message: "the driver cannot change: delete this MemberCluster and create another (set deletionPolicy: Orphan first to keep the cluster)"
                - rule: has(self.deletionPolicy) || !(has(self.hosted) || has(self.gke) || has(self.aks) || has(self.custom))
                  message: "this driver needs a deletionPolicy: set Delete to delete the cluster and its data with this MemberCluster, or Orphan to keep it"
              properties:
                local:
                  description: Real API server processes on the worker's machine. Only where CLUSTERBUS_LOCAL_DIR is set.
                  type: object
                imported:
                  description: A cluster that exists already, reached with a kubeconfig.
                  type: object
                  properties:
                    kubeconfigSecretRef:
                      description: "A Secret in this namespace, which is only ever read. Without it: <name>-kubeconfig, key value."
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          description: The Secret's name.
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        key:
                          default: value
                          description: The key that holds the kubeconfig.
                          type: string
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                agent:
                  description: A cluster that exists already, and dials in to the bus.
                  type: object
                hosted:
                  description: A control plane in pods on the hub. This is a ControlPlane's spec.
                  type: object
                  required:
                    - version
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
                gke:
                  description: A cluster on Google Kubernetes Engine.
                  type: object
                  required:
                    - project
                    - location
                    - nodePools
                  x-kubernetes-validations:
                    - rule: "has(self.project) ? has(oldSelf.project) && self.project == oldSelf.project : !has(oldSelf.project)"
                      message: "project cannot change: create another MemberCluster"
                    - rule: "has(self.network) ? has(oldSelf.network) && self.network == oldSelf.network : !has(oldSelf.network)"
                      message: "network cannot change: create another MemberCluster"
                    - rule: "has(self.subnetwork) ? has(oldSelf.subnetwork) && self.subnetwork == oldSelf.subnetwork : !has(oldSelf.subnetwork)"
                      message: "subnetwork cannot change: create another MemberCluster"
                    - rule: "has(self.location) ? has(oldSelf.location) && self.location == oldSelf.location : !has(oldSelf.location)"
                      message: "location cannot change: create another MemberCluster"
                    - rule: "has(self.name) ? has(oldSelf.name) && self.name == oldSelf.name : !has(oldSelf.name)"
                      message: "name cannot change: create another MemberCluster"
                    - rule: "has(self.podRange) ? has(oldSelf.podRange) && self.podRange == oldSelf.podRange : !has(oldSelf.podRange)"
                      message: "podRange cannot change: create another MemberCluster"
                    - rule: "has(self.serviceRange) ? has(oldSelf.serviceRange) && self.serviceRange == oldSelf.serviceRange : !has(oldSelf.serviceRange)"
                      message: "serviceRange cannot change: create another MemberCluster"
                  properties:
                    project:
                      type: string
                      maxLength: 100
                      description: The project's ID. It cannot change.
                      pattern: ^([a-z][a-z0-9.-]*:)?[a-z][a-z0-9-]*$
                    location:
                      type: string
                      maxLength: 40
                      description: Where the cluster runs. It cannot change.
                      pattern: ^[a-z][a-z0-9-]*$
                    name:
                      description: "The cluster's name in the cloud. Default: this object's name and a hash. It cannot change."
                      type: string
                      maxLength: 40
                      pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                    version:
                      description: "The lowest Kubernetes version to run, such as 1.34 or 1.34.1. Default: the cloud's choice."
                      type: string
                      maxLength: 40
                      pattern: ^\d+\.\d+(\.\d+(-gke\.\d+)?)?$
                    podRange:
                      description: "The addresses of pods, such as 10.8.0.0/16. Default: the cloud's choice. It cannot change."
                      type: string
                      maxLength: 18
                      pattern: ^(\d{1,3}\.){3}\d{1,3}\/\d{1,2}$
                    serviceRange:
                      description: "The addresses of Services, such as 10.8.0.0/16. Default: the cloud's choice. It cannot change."
                      type: string
                      maxLength: 18
                      pattern: ^(\d{1,3}\.){3}\d{1,3}\/\d{1,2}$
                    labels:
                      description: Set on the cluster in the cloud. Its other labels stay.
                      maxProperties: 40
                      x-kubernetes-validations:
                        - rule: self.all(key, !key.matches('(?i)^clusterbus-'))
                          message: "keys that start with clusterbus- are reserved: choose another"
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 256
                    credentialsSecretRef:
                      description: "A Secret in this namespace with a service account's key as key.json. Without it: the worker's identity, where allowed."
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          description: The Secret's name.
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    adopt:
                      description: Take over an untagged cluster of this name. It is then changed, and deleted under Delete.
                      type: boolean
                    network:
                      description: The name or path of the VPC network. It cannot change.
                      type: string
                      maxLength: 200
                      pattern: ^[a-z][a-z0-9/-]*$
                    subnetwork:
                      description: The name or path of the subnetwork. It cannot change.
                      type: string
                      maxLength: 200
                      pattern: ^[a-z][a-z0-9/-]*$
                    releaseChannel:
                      description: "Where automatic upgrades come from. Default: the cluster's own, or for a new one GKE's choice."
                      type: string
                      enum:
                        - RAPID
                        - REGULAR
                        - STABLE
                        - EXTENDED
                    nodePools:
                      minItems: 1
                      maxItems: 64
                      type: array
                      description: One that is taken off this list is deleted with its nodes, if the driver made it.
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                      items:
                        type: object
                        required:
                          - name
                          - machineType
                        x-kubernetes-validations:
                          - rule: has(self.count) != has(self.autoscaling)
                            message: give either count or autoscaling
                        properties:
                          name:
                            type: string
                            maxLength: 40
                            description: The pool's name.
                            pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                          machineType:
                            type: string
                            maxLength: 63
                            description: The cloud's name for the nodes' machine type.
                            pattern: ^[\w-]+$
                          diskSizeGB:
                            description: "Each node's disk. Default: the cloud's choice."
                            type: integer
                            minimum: 10
                            maximum: 65536
                          count:
                            description: The number of nodes in each zone. Give this or autoscaling.
                            type: integer
                            minimum: 0
                            maximum: 15000
                          autoscaling:
                            description: Lets the cloud choose the number of nodes.
                            x-kubernetes-validations:
                              - rule: self.min <= self.max
                                message: min must be at most max
                            type: object
                            required:
                              - min
                              - max
                            properties:
                              min:
                                type: integer
                                description: The fewest nodes in each zone.
                                minimum: 0
                                maximum: 15000
                              max:
                                type: integer
                                description: The most nodes in each zone.
                                minimum: 1
                                maximum: 15000
                          diskType:
                            description: "The type of each node's disk. N4 and C4 machines need hyperdisk-balanced. Default: the cloud's choice."
                            type: string
                            maxLength: 63
                            pattern: ^[a-z][a-z0-9-]*$
                aks:
                  description: A cluster on Azure Kubernetes Service.
                  type: object
                  required:
                    - subscription
                    - resourceGroup
                    - location
                    - nodePools
                  x-kubernetes-validations:
                    - rule: "has(self.subscription) ? has(oldSelf.subscription) && self.subscription == oldSelf.subscription : !has(oldSelf.subscription)"
                      message: "subscription cannot change: create another MemberCluster"
                    - rule: "has(self.resourceGroup) ? has(oldSelf.resourceGroup) && self.resourceGroup == oldSelf.resourceGroup : !has(oldSelf.resourceGroup)"
                      message: "resourceGroup cannot change: create another MemberCluster"
                    - rule: "has(self.subnetID) ? has(oldSelf.subnetID) && self.subnetID == oldSelf.subnetID : !has(oldSelf.subnetID)"
                      message: "subnetID cannot change: create another MemberCluster"
                    - rule: "has(self.location) ? has(oldSelf.location) && self.location == oldSelf.location : !has(oldSelf.location)"
                      message: "location cannot change: create another MemberCluster"
                    - rule: "has(self.name) ? has(oldSelf.name) && self.name == oldSelf.name : !has(oldSelf.name)"
                      message: "name cannot change: create another MemberCluster"
                    - rule: "has(self.podRange) ? has(oldSelf.podRange) && self.podRange == oldSelf.podRange : !has(oldSelf.podRange)"
                      message: "podRange cannot change: create another MemberCluster"
                    - rule: "has(self.serviceRange) ? has(oldSelf.serviceRange) && self.serviceRange == oldSelf.serviceRange : !has(oldSelf.serviceRange)"
                      message: "serviceRange cannot change: create another MemberCluster"
                  properties:
                    subscription:
                      type: string
                      maxLength: 36
                      description: The subscription's ID. It cannot change.
                      pattern: ^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$
                    resourceGroup:
                      type: string
                      maxLength: 90
                      description: A resource group that exists. It cannot change.
                      pattern: ^[\w().-]*[\w()-]$
                    location:
                      type: string
                      maxLength: 40
                      description: Where the cluster runs. It cannot change.
                      pattern: ^[a-z][a-z0-9-]*$
                    name:
                      description: "The cluster's name in the cloud. Default: this object's name and a hash. It cannot change."
                      type: string
                      maxLength: 40
                      pattern: ^[a-z]([a-z0-9-]*[a-z0-9])?$
                    version:
                      description: "The lowest Kubernetes version to run, such as 1.34 or 1.34.1. Default: the cloud's choice."
                      type: string
                      maxLength: 40
                      pattern: ^\d+\.\d+(\.\d+)?$
                    podRange:
                      description: "The addresses of pods, such as 10.8.0.0/16. Default: the cloud's choice. It cannot change."
                      type: string
                      maxLength: 18
                      pattern: ^(\d{1,3}\.){3}\d{1,3}\/\d{1,2}$
                    serviceRange:
                      description: "The addresses of Services, such as 10.8.0.0/16. Default: the cloud's choice. It cannot change."
                      type: string
                      maxLength: 18
                      pattern: ^(\d{1,3}\.){3}\d{1,3}\/\d{1,2}$
                    labels:
                      description: Set on the cluster in the cloud. Its other labels stay.
                      maxProperties: 40
                      x-kubernetes-validations:
                        - rule: self.all(key, !key.matches('(?i)^clusterbus-'))
                          message: "keys that start with clusterbus- are reserved: choose another"
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 256
                    credentialsSecretRef:
                      description: "A Secret in this namespace with the keys tenantId, clientId and clientSecret. Without it: the worker's identity, where allowed."
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          description: The Secret's name.
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    adopt:
                      description: Take over an untagged cluster of this name. It is then changed, and deleted under Delete.
                      type: boolean
                    subnetID:
                      description: "The resource ID of the nodes' subnet. Default: a new network. It cannot change."
                      type: string
                      maxLength: 500
                      pattern: ^\/subscriptions\/[\w()./-]+$
                    nodePools:
                      minItems: 1
                      maxItems: 64
                      type: array
                      description: One that is taken off this list is deleted with its nodes, if the driver made it.
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - name
                      x-kubernetes-validations:
                        - rule: self.exists(pool, pool.system)
                          message: "set system: true in at least one pool"
                      items:
                        type: object
                        required:
                          - name
                          - machineType
                        x-kubernetes-validations:
                          - rule: has(self.count) != has(self.autoscaling)
                            message: give either count or autoscaling
                          - rule: "has(self.machineType) ? has(oldSelf.machineType) && self.machineType == oldSelf.machineType : !has(oldSelf.machineType)"
                            message: "machineType cannot change: add a pool of another name, and remove this one"
                          - rule: "has(self.diskSizeGB) ? has(oldSelf.diskSizeGB) && self.diskSizeGB == oldSelf.diskSizeGB : !has(oldSelf.diskSizeGB)"
                            message: "diskSizeGB cannot change: add a pool of another name, and remove this one"
                        properties:
                          name:
                            type: string
                            maxLength: 12
                            description: The pool's name.
                            pattern: ^[a-z][a-z0-9]*$
                          machineType:
                            type: string
                            maxLength: 63
                            description: The cloud's name for the nodes' machine type.
                            pattern: ^[\w-]+$
                          diskSizeGB:
                            description: "Each node's disk. Default: the cloud's choice."
                            type: integer
                            minimum: 10
                            maximum: 65536
                          count:
                            description: The number of nodes. Give this or autoscaling.
                            type: integer
                            minimum: 0
                            maximum: 15000
                          autoscaling:
                            description: Lets the cloud choose the number of nodes.
                            x-kubernetes-validations:
                              - rule: self.min <= self.max
                                message: min must be at most max
                            type: object
                            required:
                              - min
                              - max
                            properties:
                              min:
                                type: integer
                                description: The fewest nodes.
                                minimum: 0
                                maximum: 15000
                              max:
                                type: integer
                                description: The most nodes.
                                minimum: 1
                                maximum: 15000
                          system:
                            default: false
                            description: Whether it runs the cluster's own pods. One must.
                            type: boolean
                custom:
                  description: A cluster that a user's driver makes.
                  type: object
                  required:
                    - driver
                  properties:
                    driver:
                      type: string
                      maxLength: 63
                      description: The driver's name. It cannot change.
                      x-kubernetes-validations:
                        - rule: '!(self in ["local","imported","agent","hosted","gke","aks","custom"])'
                          message: "this is the name of a built-in driver: use its own block of spec in place of custom"
                        - rule: self == oldSelf
                          message: "the driver cannot change: delete this MemberCluster and create another"
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    config:
                      description: Given to the driver as it is.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                paused:
                  default: false
                  description: While true, no driver is called, not even to delete the cluster.
                  type: boolean
                deletionPolicy:
                  description: Whether deleting this object deletes the cluster with its data, or leaves it and its kubeconfig Secret. Required for hosted, gke, aks and custom. For local it defaults to Delete. An imported or agent cluster is always left untouched.
                  type: string
                  enum:
                    - Delete
                    - Orphan
            status:
              description: What was last observed.
              type: object
              properties:
                phase:
                  type: string
                  enum:
                    - Provisioning
                    - Ready
                    - Updating
                    - Deleting
                    - Failed
                  description: How far the driver has come. Whether the cluster answers now is in the Ready condition.
                driver:
                  type: string
                  description: The driver that has taken the cluster on. Until one has, there is nothing to delete.
                endpoint:
                  type: string
                  description: The URL of the cluster's API server.
                version:
                  type: string
                  description: The cluster's Kubernetes version.
                selection:
                  type: string
                  description: A digest of the Propagations, with their generations, that Synced refers to.
                unsynced:
                  type: array
                  description: "While Synced is False: the Propagations whose objects are the cause."
                  items:
                    type: object
                    required:
                      - propagation
                      - reason
                    properties:
                      propagation:
                        type: string
                        description: The Propagation's name.
                      reason:
                        type: string
                        enum:
                          - Pending
                          - Failed
                        description: What Synced would say if this Propagation were alone.
                      message:
                        description: What has failed.
                        type: string
                unhealthy:
                  type: array
                  description: "While WorkloadsHealthy is not True: the Propagations whose workloads are the cause."
                  items:
                    type: object
                    required:
                      - propagation
                      - reason
                      - message
                    properties:
                      propagation:
                        type: string
                        description: The Propagation's name.
                      reason:
                        type: string
                        enum:
                          - Failed
                          - Progressing
                          - Unknown
                        description: What WorkloadsHealthy would say if this Propagation were alone.
                      message:
                        type: string
                        description: The first of its workloads that are not healthy, and why.
                heldPropagations:
                  type: array
                  description: The Propagations whose deletions are held or suspended.
                  items:
                    type: string
                blockedDeletions:
                  type: array
                  description: "While DeletionsBlocked is True: the Propagations that would delete objects that must stay."
                  items:
                    type: object
                    required:
                      - propagation
                      - message
                    properties:
                      propagation:
                        type: string
                        description: The Propagation's name.
                      message:
                        type: string
                        description: The first objects that stay, and why.
                removals:
                  type: array
                  description: "The Propagations with onRemoval: Delete that select this member, or have objects left on it."
                  items:
                    type: object
                    required:
                      - propagation
                      - uid
                      - selector
                      - state
                    properties:
                      propagation:
                        type: string
                        description: The Propagation's name.
                      uid:
                        type: string
                        description: The Propagation's UID.
                      selector:
                        type: string
                        description: A digest of its clusterSelector and clusterNamespaces when they last matched.
                      state:
                        type: string
                        enum:
                          - Selected
                          - Removing
                          - Removed
                        description: Removing once it is deleted or stops selecting the member. Removed when all that can go is gone.
                      since:
                        description: When the removal began.
                        type: string
                      message:
                        description: What the removal waits for.
                        type: string
                bundles:
                  type: array
                  description: The FleetBundles that have reached this member.
                  items:
                    type: object
                    required:
                      - name
                      - uid
                      - phase
                    properties:
                      name:
                        type: string
                        description: The FleetBundle's name.
                      uid:
                        type: string
                        description: The FleetBundle's UID.
                      revision:
                        description: The revision that the member has, or is meant to get now.
                        type: integer
                        minimum: 1
                      digest:
                        description: The digest of that revision's template.
                        type: string
                        maxLength: 16
                        pattern: ^([0-9a-f]{16})$
                      phase:
                        type: string
                        enum:
                          - Waiting
                          - Progressing
                          - Healthy
                          - Failed
                          - Conflict
                          - Unknown
                          - Removing
                          - Removed
                        description: How that revision is doing on the member.
                      message:
                        description: Why it is not healthy, or what cannot be deleted.
                        type: string
                      since:
                        description: When the revision or the phase last changed.
                        type: string
                      joinedAt:
                        description: When the bundle first reached the member.
                        type: string
                      staysAt:
                        description: "Set while that revision cannot be sent: the one that the member keeps. Empty if it has none."
                        type: object
                        properties:
                          revision:
                            description: The revision's number.
                            type: integer
                            minimum: 1
                          digest:
                            description: The digest of its template.
                            type: string
                            maxLength: 16
                            pattern: ^([0-9a-f]{16})$
                      held:
                        description: Deletions of its objects wait for a release.
                        type: boolean
                      heldReason:
                        description: Why its deletions need a release, in one word.
                        type: string
                      heldMessage:
                        description: What is held, and how to release it.
                        type: string
                      selector:
                        description: "With onRemoval: Delete, a digest of the selectors by which it last selected the member."
                        type: string
                kubeconfigSecretName:
                  type: string
                  description: The Secret in this namespace that holds the cluster's kubeconfig.
                token:
                  type: object
                  description: The token that join --push issued. The condition TokenRenewable says whether its renewal works.
                  properties:
                    expirationTime:
                      description: When it expires.
                      type: string
                    renewalTime:
                      description: When its renewal is due.
                      type: string
                    lastRenewalTime:
                      description: When it was last renewed.
                      type: string
                    revocationTime:
                      description: "After a rotation: when the earlier tokens are to be revoked."
                      type: string
                    boundSecret:
                      description: The Secret in the member that it is bound to.
                      type: string
                credentialsID:
                  type: string
                  description: Names the agent's valid bus credentials, and is no secret. Without it none are valid.
                lastContactTime:
                  type: string
                  description: When the agent was last heard, as of the last change of Ready. Heartbeats do not update it.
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
              message: 'spec is missing. Give exactly one driver block: local, imported, agent, hosted, gke, aks, custom, for example "imported: {}" for a cluster that has a kubeconfig.'
