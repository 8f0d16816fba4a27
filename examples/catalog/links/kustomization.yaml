apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: links
resources:
- namespace.yaml
- domain.yaml
- company.yaml
- events.yaml
