# An OpenMPI job of one master and eight workers. It is one GPU short, so none of its pods starts.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: train, namespace: ml}
spec:
  plugins:
    mpi: []
  policies:
    - {event: PodEvicted, action: RestartJob}
  tasks:
    - name: master
      replicas: 1
      policies:
        - {event: TaskCompleted, action: CompleteJob}
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: mpirun
              image: registry.example/openmpi-trainer:1
              command: [sh, -c, 'mpirun --allow-run-as-root --host "$MPI_HOST" python train.py']
              resources:
                requests: {cpu: "2", memory: 4Gi}
    - name: worker
      replicas: 8
      template:
        spec:
          restartPolicy: OnFailure
          tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
          containers:
            - name: sshd
              image: registry.example/openmpi-trainer:1
              command: [/usr/sbin/sshd, -D]
              resources:
                requests: {cpu: "8", memory: 64Gi, nvidia.com/gpu: "1"}
                limits: {nvidia.com/gpu: "1"}
