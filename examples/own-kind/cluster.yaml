# Two nodes with 4 cpu each.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: media}}
  - apiVersion: v1
    kind: Node
    metadata: {name: general-1, labels: {kubernetes.io/hostname: general-1}}
    status: {allocatable: {cpu: '4', memory: 16Gi, pods: '110'}}
  - apiVersion: v1
    kind: Node
    metadata: {name: general-2, labels: {kubernetes.io/hostname: general-2}}
    status: {allocatable: {cpu: '4', memory: 16Gi, pods: '110'}}
