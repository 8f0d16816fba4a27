# An overlay that adds every component.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../../../config/default
components:
- ../../../config/components/ingress
- ../../../config/components/httproute
- ../../../config/components/prometheus
- ../../../config/components/networkpolicy
- ../../../config/components/api
- ../../../config/components/statistics
