# The cluster yesterday, when every pod ran.
#   stowage diff before.yaml after.yaml
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - apiVersion: v1
    kind: Node
    metadata: {name: data-1, labels: {kubernetes.io/hostname: data-1, pool: data}}
    status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
  - apiVersion: v1
    kind: Node
    metadata: {name: data-2, labels: {kubernetes.io/hostname: data-2, pool: data}}
    status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
  - apiVersion: v1
    kind: Node
    metadata: {name: general-1, labels: {kubernetes.io/hostname: general-1, pool: general}}
    status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db, namespace: shop}
    spec:
      replicas: 2
      selector: {matchLabels: {app: db}}
      template:
        metadata: {labels: {app: db}}
        spec: &db
          nodeSelector: {pool: data}
          containers: [{name: db, image: "db:1", resources: {requests: {cpu: "3"}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: db-0
      namespace: shop
      labels: {app: db}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
    spec: {<<: *db, nodeName: data-1}
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: db-1
      namespace: shop
      labels: {app: db}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
    spec: {<<: *db, nodeName: data-2}
    status: {phase: Running}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: cache, namespace: shop}
    spec:
      replicas: 1
      selector: {matchLabels: {app: cache}}
      template:
        metadata: {labels: {app: cache}}
        spec: &cache
          nodeSelector: {pool: general}
          containers: [{name: cache, image: "cache:1", resources: {requests: {cpu: "1"}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: cache-0
      namespace: shop
      labels: {app: cache}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: cache, controller: true}]
    spec: {<<: *cache, nodeName: general-1}
    status: {phase: Running}
