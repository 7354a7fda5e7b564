# Nodes with taints that api does not tolerate no longer count, and a dead node has one.
#   stowage survive -c cluster.yaml --each zone -f api-fixed.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 6
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: api
          image: registry.example/api:2.0
          resources: {requests: {cpu: "1", memory: 2Gi}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: api}}
          nodeTaintsPolicy: Honor
