# One release of the shop, rendered for each of three clusters. The nodes of prod-us are too small for it.
#   stowage plan --clusters clusters.yaml
version: 1
clusters:
  - name: staging
    cluster: clusters/staging.yaml
    filename: rendered/staging.yaml
  - name: prod-eu
    cluster: clusters/prod-eu.yaml
    filename: rendered/prod.yaml
  - name: prod-us
    cluster: clusters/prod-us.yaml
    filename: rendered/prod.yaml
