apiVersion: example.com/v1
kind: WorkerPool
metadata: {name: encode, namespace: media}
spec:
  size: 5
  worker:
    metadata: {labels: {app: encode}}
    spec:
      containers:
        - name: worker
          image: registry.example.com/encode:2.1
          resources: {requests: {cpu: '2'}}
