# Chart values that turn on the same components as kustomization.yaml in this folder.
url: https://go.example.com
httpRoute:
  enabled: true
  parentRefs: [{name: gateway, namespace: gateway-system}]
prometheus: {enabled: true}
networkPolicy: {enabled: true}
api: {enabled: true}
statistics: {existingSecret: shortlink-statistics}
