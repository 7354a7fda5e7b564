# Two teams have 8 GPUs each. speech was idle, so vision has borrowed its share, and runs two sweeps.
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {kubernetes.io/hostname: gpu-1, accelerator: h100}
status:
  allocatable: {cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: {kubernetes.io/hostname: gpu-2, accelerator: h100}
status:
  allocatable: {cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: h100}
spec:
  nodeLabels: {accelerator: h100}
---
apiVersion: v1
kind: Namespace
metadata: {name: speech}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: speech}
spec:
  cohortName: research
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
        - name: h100
          resources:
            - {name: nvidia.com/gpu, nominalQuota: 8}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: gpus, namespace: speech}
spec: {clusterQueue: speech}
---
apiVersion: v1
kind: Namespace
metadata: {name: vision}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vision}
spec:
  cohortName: research
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
        - name: h100
          resources:
            - {name: nvidia.com/gpu, nominalQuota: 8}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: gpus, namespace: vision}
spec: {clusterQueue: vision}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep-1
  namespace: vision
  labels: {kueue.x-k8s.io/queue-name: gpus}
  annotations: {stowage.dev/duration: 2h}
spec:
  template:
    spec:
      nodeSelector: {accelerator: h100}
      restartPolicy: Never
      containers:
        - name: sweep
          image: registry.example/sweep:3
          resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}
status: {startTime: "2026-03-02T08:30:00Z"}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: job-sweep-1
  namespace: vision
  creationTimestamp: "2026-03-02T08:30:00Z"
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: sweep-1, controller: true}]
spec:
  queueName: gpus
  podSets:
    - name: main
      count: 1
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: sweep
              image: registry.example/sweep:3
              resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}
status:
  admission:
    clusterQueue: vision
    podSetAssignments:
      - {name: main, count: 1, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 8}}
  conditions:
    - {type: QuotaReserved, status: "True", lastTransitionTime: "2026-03-02T08:30:00Z"}
    - {type: Admitted, status: "True", lastTransitionTime: "2026-03-02T08:30:00Z"}
---
apiVersion: v1
kind: Pod
metadata:
  name: sweep-1-0
  namespace: vision
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: sweep-1, controller: true}]
spec:
  nodeName: gpu-1
  nodeSelector: {accelerator: h100}
  restartPolicy: Never
  containers:
    - name: sweep
      image: registry.example/sweep:3
      resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep-2
  namespace: vision
  labels: {kueue.x-k8s.io/queue-name: gpus}
  annotations: {stowage.dev/duration: 6h}
spec:
  template:
    spec:
      nodeSelector: {accelerator: h100}
      restartPolicy: Never
      containers:
        - name: sweep
          image: registry.example/sweep:3
          resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}
status: {startTime: "2026-03-02T09:00:00Z"}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: job-sweep-2
  namespace: vision
  creationTimestamp: "2026-03-02T09:00:00Z"
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: sweep-2, controller: true}]
spec:
  queueName: gpus
  podSets:
    - name: main
      count: 1
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: sweep
              image: registry.example/sweep:3
              resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}
status:
  admission:
    clusterQueue: vision
    podSetAssignments:
      - {name: main, count: 1, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 8}}
  conditions:
    - {type: QuotaReserved, status: "True", lastTransitionTime: "2026-03-02T09:00:00Z"}
    - {type: Admitted, status: "True", lastTransitionTime: "2026-03-02T09:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata:
  name: sweep-2-0
  namespace: vision
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: sweep-2, controller: true}]
spec:
  nodeName: gpu-2
  nodeSelector: {accelerator: h100}
  restartPolicy: Never
  containers:
    - name: sweep
      image: registry.example/sweep:3
      resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}
