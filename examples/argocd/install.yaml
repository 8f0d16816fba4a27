# Installs shortlink with Argo CD, from the chart in a copy of this repository. Argo CD applies the
# chart's CRDs at every sync, so an upgrade needs no extra step.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shortlink
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/shortlink
    targetRevision: v0.1.0
    path: config/chart
    helm:
      releaseName: shortlink
      valuesObject:
        url: https://go.example.com
        image:
          repository: registry.example.com/shortlink
          tag: v0.1.0
  destination:
    server: https://kubernetes.default.svc
    namespace: shortlink-system
  syncPolicy:
    automated:
      # The CRDs and the domain are marked so that neither pruning nor deleting this Application removes them.
      prune: true
      selfHeal: true
    syncOptions:
    - CreateNamespace=true
    - ServerSideApply=true
