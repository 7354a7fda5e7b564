# Three zones, each with a general node and a tainted GPU node. web has two pods on each general node, and cache one.
#   stowage plan -c cluster.yaml -f shop.yaml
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
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-1
      labels: {kubernetes.io/hostname: gpu-1, topology.kubernetes.io/zone: a, pool: gpu}
    spec: &gpu-only
      taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]
    status: &gpu
      allocatable: {cpu: "32", memory: 256Gi, pods: "110", nvidia.com/gpu: "8"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-2
      labels: {kubernetes.io/hostname: gpu-2, topology.kubernetes.io/zone: b, pool: gpu}
    spec: *gpu-only
    status: *gpu
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-3
      labels: {kubernetes.io/hostname: gpu-3, topology.kubernetes.io/zone: c, pool: gpu}
    spec: *gpu-only
    status: *gpu

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: shop}
    spec:
      replicas: 6
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: &web
          containers:
            - name: web
              image: registry.example/web:1.4
              resources: {requests: {cpu: 500m, memory: 512Mi}}
          topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: topology.kubernetes.io/zone
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: {matchLabels: {app: web}}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: web-5d9f7c6b8
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]
    spec:
      replicas: 6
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
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *web-pod, name: web-5d9f7c6b8-d8tcr}
    spec: {<<: *web, nodeName: general-1, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *web-pod, name: web-5d9f7c6b8-m6jfs}
    spec: {<<: *web, nodeName: general-2, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *web-pod, name: web-5d9f7c6b8-r4wlg}
    spec: {<<: *web, nodeName: general-3, tolerations: *defaults}
    status: *running

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cache, namespace: shop}
    spec:
      replicas: 3
      selector: {matchLabels: {app: cache}}
      template:
        metadata: {labels: {app: cache}}
        spec: &cache
          containers:
            - name: cache
              image: registry.example/cache:7.2
              resources: {requests: {cpu: 500m, memory: 4Gi}}
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector: {matchLabels: {app: cache}}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: cache-7b6c4d5f9
      namespace: shop
      ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: cache, controller: true}]
    spec:
      replicas: 3
      selector: {matchLabels: &cache-labels {app: cache, pod-template-hash: 7b6c4d5f9}}
      template: {metadata: {labels: *cache-labels}, spec: *cache}
  - apiVersion: v1
    kind: Pod
    metadata: &cache-pod
      name: cache-7b6c4d5f9-2xk4p
      namespace: shop
      labels: *cache-labels
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cache-7b6c4d5f9, controller: true}]
    spec: {<<: *cache, nodeName: general-1, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *cache-pod, name: cache-7b6c4d5f9-7hq9z}
    spec: {<<: *cache, nodeName: general-2, tolerations: *defaults}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {<<: *cache-pod, name: cache-7b6c4d5f9-b5vnw}
    spec: {<<: *cache, nodeName: general-3, tolerations: *defaults}
    status: *running
