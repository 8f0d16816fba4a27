apiVersion: v1
kind: Service
metadata:
  name: shortlink-api
  namespace: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: api
spec:
  selector:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: api
  ports:
  - name: http
    port: 80
    targetPort: http
    appProtocol: http
