apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shortlink
  namespace: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: redirector
spec:
  parentRefs:
  - name: gateway
    namespace: gateway-system
  hostnames:
  - go.example.com
  rules:
  - matches:
    - path:
        type: PathPrefix
        value: /
    backendRefs:
    - name: shortlink-redirector
      port: 80
