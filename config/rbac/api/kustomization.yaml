# Installed with the component that runs the REST API, and only then.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- role.yaml
- account.yaml
