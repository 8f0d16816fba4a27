apiVersion: v1
kind: Namespace
metadata:
  name: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  # The namespace holds the counters and the key, so Flux and Argo CD must never delete it.
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
