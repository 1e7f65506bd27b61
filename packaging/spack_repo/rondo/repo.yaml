repo:
  namespace: rondo
  api: v2.0
