apiVersion: v1
kind: Service
metadata:
  name: shortlink-metrics
  namespace: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  # Scrape pods that are not ready too, since their metrics help to explain why.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: shortlink
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: shortlink
  namespace: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: shortlink
      app.kubernetes.io/component: metrics
  endpoints:
  - port: metrics
    interval: 30s
    relabelings:
    # The alerts and the dashboard tell the programs apart by job, such as shortlink-redirector.
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
      targetLabel: job
      replacement: shortlink-$1
