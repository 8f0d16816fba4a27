apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shortlink-controller
  namespace: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: controller
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: shortlink
      app.kubernetes.io/component: controller
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shortlink-redirector
  namespace: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: redirector
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: shortlink
      app.kubernetes.io/component: redirector
