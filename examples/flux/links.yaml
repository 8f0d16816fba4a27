# Syncs a repository that is laid out as ../catalog is. Flux needs no custom health check for links.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: links
  namespace: flux-system
spec:
  url: https://git.example.com/platform/links
  ref:
    branch: main
  interval: 1m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: links
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: links
  # Set namespaces in the repository, not with targetNamespace: `kubectl shortlink pin` and `lint` read only the repository.
  path: ./links
  # Pruning is needed, because a renamed link gets its code only once the old object is deleted.
  prune: true
  wait: true
  timeout: 2m
  interval: 10m
  # A health check that runs just after a rename may still see CodeTaken, so retry soon.
  retryInterval: 30s
