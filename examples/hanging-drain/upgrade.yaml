# One node after another is drained, and comes back five minutes later.
steps:
  - {at: 0, drain: {node: general-1}}
  - {at: 5m, uncordon: {node: general-1}}
  - {at: 6m, drain: {node: general-2}}
  - {at: 11m, uncordon: {node: general-2}}
  - {at: 12m, drain: {node: general-3}}
  - {at: 17m, uncordon: {node: general-3}}
