apiVersion: v1
kind: Service
metadata:
  name: shortlink-redirector
  namespace: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: redirector
spec:
  selector:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: redirector
  ports:
  - name: http
    port: 80
    targetPort: http
    appProtocol: http
