apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - apiVersion: v1
    kind: Node
    metadata: {name: eu-1, labels: {kubernetes.io/hostname: eu-1}}
    status: &node
      allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata: {name: eu-2, labels: {kubernetes.io/hostname: eu-2}}
    status: *node
