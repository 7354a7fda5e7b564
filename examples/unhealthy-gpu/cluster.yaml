# Three nodes of two GPUs. On node-a the driver has tainted one, on node-b a notebook holds one, and node-c's are small.
apiVersion: v1
kind: Namespace
metadata: {name: ml}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {kubernetes.io/hostname: node-a}
status:
  allocatable: {cpu: "32", memory: 256Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {kubernetes.io/hostname: node-b}
status:
  allocatable: {cpu: "32", memory: 256Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
  labels: {kubernetes.io/hostname: node-c}
status:
  allocatable: {cpu: "32", memory: 256Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.example.com"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: node-a}
spec:
  driver: gpu.example.com
  nodeName: node-a
  pool: {name: node-a, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes: {model: {string: h100}}
      capacity: {memory: {value: 80Gi}}
    - name: gpu-1
      attributes: {model: {string: h100}}
      capacity: {memory: {value: 80Gi}}
      taints:
        - {key: gpu.example.com/unhealthy, value: ecc, effect: NoSchedule, timeAdded: "2026-01-05T09:00:00Z"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: node-b}
spec:
  driver: gpu.example.com
  nodeName: node-b
  pool: {name: node-b, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes: {model: {string: h100}}
      capacity: {memory: {value: 80Gi}}
    - name: gpu-1
      attributes: {model: {string: h100}}
      capacity: {memory: {value: 80Gi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: node-c}
spec:
  driver: gpu.example.com
  nodeName: node-c
  pool: {name: node-c, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes: {model: {string: l4}}
      capacity: {memory: {value: 24Gi}}
    - name: gpu-1
      attributes: {model: {string: l4}}
      capacity: {memory: {value: 24Gi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: notebook, namespace: ml}
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          tolerations: &five-minutes
            - {key: maintenance, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
status:
  allocation:
    devices:
      results:
        - {request: gpu, driver: gpu.example.com, pool: node-b, device: gpu-0, tolerations: *five-minutes}
    nodeSelector:
      nodeSelectorTerms:
        - matchFields: [{key: metadata.name, operator: In, values: [node-b]}]
  reservedFor: [{resource: pods, name: notebook}]
---
apiVersion: v1
kind: Pod
metadata: {name: notebook, namespace: ml}
spec:
  nodeName: node-b
  containers:
    - {name: jupyter, image: registry.example/notebook:1, resources: {claims: [{name: gpu}]}}
  resourceClaims: [{name: gpu, resourceClaimName: notebook}]
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
