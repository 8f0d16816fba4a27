# Everything but a LinkDomain and a way in. No image is published: an overlay, or `make deploy IMG=...`,
# replaces the name "shortlink". An overlay may also add any of ../components.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../crd
- ../rbac
- ../workloads
