# The REST API, as the Service shortlink-api. It handles callers' tokens, so put TLS before it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- ../../rbac/api
- deployment.yaml
- service.yaml
- disruption_budget.yaml
