{{- /* Written by "npm run generate". Do not edit. */}}
{{- if $.Values.crds.install }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memberclusters.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: propagations.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleetbundles.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bundlecontents.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bundlerevisions.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bundlerollouts.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: controlplanes.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: datastores.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: clusterbus.io
  scope: Cluster
  names:
    kind: DataStore
    listKind: DataStoreList
    plural: datastores
    singular: datastore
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
          description: An etcd, with TLS and authentication, that ControlPlanes share.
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
                - endpoints
                - secretName
                - namespaces
              description: Where the etcd is, and who may use it.
              properties:
                endpoints:
                  minItems: 1
                  maxItems: 9
                  type: array
                  description: The members' client URLs, as https://host:port.
                  items:
                    type: string
                    maxLength: 270
                    pattern: ^https:\/\/([a-z0-9]([-a-z0-9.]*[a-z0-9])?|\[[0-9a-fA-F:.]+\]):[0-9]{1,5}$
                secretName:
                  type: string
                  maxLength: 253
                  description: "The administrator's Secret in clusterbus-system: tls.crt and tls.key of a user with the role root, ca.crt, and ca.key to sign the tenants' certificates."
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                namespaces:
                  maxItems: 1000
                  type: array
                  description: The namespaces whose ControlPlanes may use it. "*" stands for all.
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^([*]|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: functionregistrations.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: natsbrokers.clusterbus.io
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: clusterbus.io
  scope: Namespaced
  names:
    kind: NatsBroker
    listKind: NatsBrokerList
    plural: natsbrokers
    singular: natsbroker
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
        - name: Size
          type: integer
          jsonPath: .spec.size
        - name: Internal
          type: string
          jsonPath: .status.endpoint.internal
        - name: External
          type: string
          jsonPath: .status.endpoint.external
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
          description: An authenticated NATS cluster with JetStream, in pods on the hub.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              description: The broker that is wanted. Every field is optional.
              properties:
                size:
                  default: 1
                  description: The number of servers. One server and a cluster keep their streams apart, so none moves between them.
                  x-kubernetes-validations:
                    - rule: self == 1 || self * 2 > oldSelf
                      message: "the servers that stay would be no majority: shrink by less than half at a time"
                  type: integer
                  minimum: 1
                  maximum: 9
                image:
                  description: "The servers' image. Default: the one that this release names."
                  type: string
                  maxLength: 500
                  pattern: ^([^ ]+)$
                storage:
                  description: JetStream's volumes.
                  default: {}
                  type: object
                  x-kubernetes-validations:
                    - rule: "(has(self.className) ? self.className : '') == (has(oldSelf.className) ? oldSelf.className : '')"
                      message: "the StorageClass cannot change: create another NatsBroker"
                  properties:
                    size:
                      default: 1Gi
                      description: The size of each server's volume. It cannot change.
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: "the size of the volumes cannot change here: expand each PersistentVolumeClaim itself"
                      type: string
                      maxLength: 20
                      pattern: ^([0-9]+([.][0-9]+)?(m|k|[KMGTPE]i|[MGTPE])?)$
                    className:
                      description: "The volumes' StorageClass. It cannot change. Default: the hub's."
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    deletionPolicy:
                      default: Retain
                      description: Whether deleting this object keeps the volumes, or deletes them with their messages.
                      type: string
                      enum:
                        - Retain
                        - Delete
                service:
                  description: How clients reach it.
                  default: {}
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.address) || self.type != 'ClusterIP'"
                      message: "a ClusterIP Service has no external endpoint: set type to NodePort or LoadBalancer"
                  properties:
                    type:
                      default: ClusterIP
                      description: The Service's type.
                      type: string
                      enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                    address:
                      description: "The host name or IP address of the external endpoint. Default: the load balancer's, or a node's."
                      type: string
                      maxLength: 253
                      pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?|[0-9a-fA-F.]*:[0-9a-fA-F.]*:[0-9a-fA-F:.]*)$
                    annotations:
                      description: The Service's annotations.
                      type: object
                      additionalProperties:
                        type: string
                resources:
                  description: Each server's resources.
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
              default: {}
            status:
              description: What was last observed.
              type: object
              properties:
                endpoint:
                  type: object
                  required:
                    - internal
                  description: Where clients connect.
                  properties:
                    internal:
                      type: string
                      description: For pods on the hub, as host:port.
                    external:
                      description: From outside the hub, as host:port, once there is an address.
                      type: string
                secretName:
                  type: string
                  description: The Secret in this namespace that holds the clients' username and password.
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
{{- end }}
