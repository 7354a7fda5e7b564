# It is within the quota of speech, and still waits: by default Kueue never takes lent quota back.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  namespace: speech
  labels: {kueue.x-k8s.io/queue-name: gpus}
spec:
  parallelism: 2
  completions: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: registry.example/train:1
          resources: {limits: {nvidia.com/gpu: 4}}
