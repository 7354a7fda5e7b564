version: 1
kinds:
  - apiVersion: example.com/v1
    kind: WorkerPool
    podSets:
      - template: spec.worker
        count: spec.size
        lostPods: anywhere
