# An autoscaler does not save api as it is, since the zone that it needs is down.
#   stowage survive -c cluster.yaml --each zone --node-pools pools.yaml
pools:
  - {name: general, like: pool=general, maxSize: 12, bootTime: 3m}
