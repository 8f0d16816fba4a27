apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shortlink
  namespace: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: redirector
spec:
  rules:
  - host: go.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: shortlink-redirector
            port:
              name: http
