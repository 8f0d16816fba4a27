# Needs the Prometheus Operator. Grafana's sidecar finds the dashboard by its label.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- monitor.yaml
- alerts.yaml
configMapGenerator:
- name: shortlink-dashboard
  namespace: shortlink-system
  files:
  - shortlink.json=dashboard.json
  options:
    disableNameSuffixHash: true
    labels:
      app.kubernetes.io/name: shortlink
      grafana_dashboard: "1"
