apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - apiVersion: v1
    kind: Node
    metadata: {name: us-1, labels: {kubernetes.io/hostname: us-1}}
    status: &node
      allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Node
    metadata: {name: us-2, labels: {kubernetes.io/hostname: us-2}}
    status: *node
  - apiVersion: v1
    kind: Node
    metadata: {name: us-3, labels: {kubernetes.io/hostname: us-3}}
    status: *node
