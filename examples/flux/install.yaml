# Installs shortlink with Flux, from the chart in a copy of this repository.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: shortlink
  namespace: flux-system
spec:
  url: https://git.example.com/platform/shortlink
  ref:
    tag: v0.1.0
  interval: 10m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shortlink
  namespace: flux-system
spec:
  releaseName: shortlink
  targetNamespace: shortlink-system
  interval: 10m
  chart:
    spec:
      chart: config/chart
      sourceRef:
        kind: GitRepository
        name: shortlink
      # The chart's version in Git does not change with each commit, so follow the revision instead.
      reconcileStrategy: Revision
  install:
    createNamespace: true
    crds: CreateReplace
  upgrade:
    # By default Flux, like Helm, leaves CRDs as they are, and a new version's fields would be dropped.
    # CreateReplace updates them and never deletes one.
    crds: CreateReplace
  values:
    url: https://go.example.com
    image:
      repository: registry.example.com/shortlink
      tag: v0.1.0
