# One pod at a time may go.
#   stowage simulate -c cluster.yaml --scenario upgrade.yaml -f budget-fixed.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: payments, namespace: shop}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: payments}}
