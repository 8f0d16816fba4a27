# Lets in visitors and scrapes, and lets out only what may be the API server.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- policies.yaml
