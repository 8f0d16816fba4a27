# Runs the REST API behind the Service shortlink-api. Requests carry the callers' tokens, so put TLS in
# front of it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- ../../rbac/api
- deployment.yaml
- service.yaml
- disruption_budget.yaml
