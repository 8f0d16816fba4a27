# Installs everything except a LinkDomain and an Ingress or HTTPRoute. No image is published, so replace
# the image name "shortlink" in an overlay, or run `make deploy IMG=...`. An overlay may also add any of
# ../components.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../crd
- ../rbac
- ../workloads
