apiVersion: v1
kind: Namespace
metadata:
  name: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
