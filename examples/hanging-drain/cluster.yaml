# Three nodes. The budget of payments asks for 2 Ready pods, and payments has only 2, so neither can ever be evicted.
#   stowage simulate -c cluster.yaml --scenario upgrade.yaml
#   stowage survive -c cluster.yaml --each node --by drain
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-1
      labels: {kubernetes.io/hostname: general-1, topology.kubernetes.io/zone: a, pool: general}
    status: &general
      allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-2
      labels: {kubernetes.io/hostname: general-2, topology.kubernetes.io/zone: b, pool: general}
    status: *general
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-3
      labels: {kubernetes.io/hostname: general-3, topology.kubernetes.io/zone: c, pool: general}
    status: *general

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop}
    spec:
      replicas: 3
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: &web
          containers:
            - name: web
              image: registry.example/web:1.4
              resources: {requests: {cpu: 500m, memory: 512Mi}}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: web-5d9f7c6b8
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]
    spec:
      replicas: 3
      selector: {matchLabels: &web-labels {app: web, pod-template-hash: 5d9f7c6b8}}
      template: {metadata: {labels: *web-labels}, spec: *web}
  - apiVersion: v1
    kind: Pod
    metadata: &web-pod
      name: web-5d9f7c6b8-2xk4p
      namespace: shop
      labels: *web-labels
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d9f7c6b8, controller: true}]
    spec:
      <<: *web
      nodeName: general-1
      tolerations: &defaults
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    status: &running {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *web-pod, name: web-5d9f7c6b8-7hq9z}
    spec: {<<: *web, nodeName: general-2, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *web-pod, name: web-5d9f7c6b8-b5vnw}
    spec: {<<: *web, nodeName: general-3, tolerations: *defaults}
    status: *running
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web, namespace: shop}
    spec:
      maxUnavailable: 1
      selector: {matchLabels: {app: web}}

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: payments, namespace: shop}
    spec:
      replicas: 2
      selector: {matchLabels: {app: payments}}
      template:
        metadata: {labels: {app: payments}}
        spec: &payments
          containers:
            - name: payments
              image: registry.example/payments:3.1
              resources: {requests: {cpu: "1", memory: 2Gi}}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: payments-6c8b9d7f4
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: payments, controller: true}]
    spec:
      replicas: 2
      selector: {matchLabels: &payments-labels {app: payments, pod-template-hash: 6c8b9d7f4}}
      template: {metadata: {labels: *payments-labels}, spec: *payments}
  - apiVersion: v1
    kind: Pod
    metadata: &payments-pod
      name: payments-6c8b9d7f4-2xk4p
      namespace: shop
      labels: *payments-labels
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: payments-6c8b9d7f4, controller: true}]
    spec: {<<: *payments, nodeName: general-2, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *payments-pod, name: payments-6c8b9d7f4-7hq9z}
    spec: {<<: *payments, nodeName: general-3, tolerations: *defaults}
    status: *running
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: payments, namespace: shop}
    spec:
      minAvailable: 2
      selector: {matchLabels: {app: payments}}
