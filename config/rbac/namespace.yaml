apiVersion: v1
kind: Namespace
metadata:
  name: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
