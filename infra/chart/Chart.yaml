# Written by "npm run generate". Do not edit.
apiVersion: v2
name: clusterbus
description: "An event-driven Kubernetes fleet controller: a thin watcher, NATS, and stateless functions"
version: 0.1.0
appVersion: 0.1.0
