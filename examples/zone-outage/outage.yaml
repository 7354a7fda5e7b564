# Zone a stops answering, and stays down.
steps:
  - {at: 0, fail: {selector: topology.kubernetes.io/zone=a}}
