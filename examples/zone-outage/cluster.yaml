# Three zones of two nodes. api must be spread evenly over the zones, and a zone that is down still counts as one.
#   stowage survive -c cluster.yaml --each zone
#   stowage simulate -c cluster.yaml --scenario outage.yaml
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-a1
      labels: {kubernetes.io/hostname: general-a1, topology.kubernetes.io/zone: a, pool: general}
    status: &general
      allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-a2
      labels: {kubernetes.io/hostname: general-a2, topology.kubernetes.io/zone: a, pool: general}
    status: *general
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-b1
      labels: {kubernetes.io/hostname: general-b1, topology.kubernetes.io/zone: b, pool: general}
    status: *general
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-b2
      labels: {kubernetes.io/hostname: general-b2, topology.kubernetes.io/zone: b, pool: general}
    status: *general
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-c1
      labels: {kubernetes.io/hostname: general-c1, topology.kubernetes.io/zone: c, pool: general}
    status: *general
  - apiVersion: v1
    kind: Node
    metadata:
      name: general-c2
      labels: {kubernetes.io/hostname: general-c2, topology.kubernetes.io/zone: c, pool: general}
    status: *general

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api, namespace: shop}
    spec:
      replicas: 6
      selector: {matchLabels: {app: api}}
      template:
        metadata: {labels: {app: api}}
        spec: &api
          containers:
            - name: api
              image: registry.example/api:2.0
              resources: {requests: {cpu: "1", memory: 2Gi}}
          topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: topology.kubernetes.io/zone
              whenUnsatisfiable: DoNotSchedule
              labelSelector: {matchLabels: {app: api}}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: api-84c7f9b5d
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: api, controller: true}]
    spec:
      replicas: 6
      selector: {matchLabels: &api-labels {app: api, pod-template-hash: 84c7f9b5d}}
      template: {metadata: {labels: *api-labels}, spec: *api}
  - apiVersion: v1
    kind: Pod
    metadata: &api-pod
      name: api-84c7f9b5d-2xk4p
      namespace: shop
      labels: *api-labels
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-84c7f9b5d, controller: true}]
    spec:
      <<: *api
      nodeName: general-a1
      tolerations: &defaults
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    status: &running {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *api-pod, name: api-84c7f9b5d-7hq9z}
    spec: {<<: *api, nodeName: general-a2, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *api-pod, name: api-84c7f9b5d-b5vnw}
    spec: {<<: *api, nodeName: general-b1, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *api-pod, name: api-84c7f9b5d-d8tcr}
    spec: {<<: *api, nodeName: general-b2, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *api-pod, name: api-84c7f9b5d-m6jfs}
    spec: {<<: *api, nodeName: general-c1, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *api-pod, name: api-84c7f9b5d-r4wlg}
    spec: {<<: *api, nodeName: general-c2, tolerations: *defaults}
    status: *running

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: search, namespace: shop}
    spec:
      replicas: 1
      selector: {matchLabels: {app: search}}
      template:
        metadata: {labels: {app: search}}
        spec: &search
          containers:
            - name: search
              image: registry.example/search:1.1
              resources: {requests: {cpu: 500m, memory: 4Gi}}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: search-69d4b8c7f
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: search, controller: true}]
    spec:
      replicas: 1
      selector: {matchLabels: &search-labels {app: search, pod-template-hash: 69d4b8c7f}}
      template: {metadata: {labels: *search-labels}, spec: *search}
  - apiVersion: v1
    kind: Pod
    metadata: &search-pod
      name: search-69d4b8c7f-2xk4p
      namespace: shop
      labels: *search-labels
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: search-69d4b8c7f, controller: true}]
    spec: {<<: *search, nodeName: general-a2, tolerations: *defaults}
    status: *running
