# The values that match kustomization.yaml.
url: https://go.example.com
httpRoute:
  enabled: true
  parentRefs: [{name: gateway, namespace: gateway-system}]
prometheus: {enabled: true}
networkPolicy: {enabled: true}
api: {enabled: true}
statistics: {existingSecret: shortlink-statistics}
