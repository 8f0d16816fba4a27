apiVersion: apps/v1
kind: Deployment
metadata:
  name: shortlink-redirector
  namespace: shortlink-system
  labels:
    app.kubernetes.io/name: shortlink
    app.kubernetes.io/component: redirector
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: shortlink
      app.kubernetes.io/component: redirector
  template:
    metadata:
      labels:
        app.kubernetes.io/name: shortlink
        app.kubernetes.io/component: redirector
    spec:
      serviceAccountName: shortlink-redirector
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: redirector
        image: shortlink
        args:
        - redirector
        - --bind-address=:8000
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        ports:
        - name: http
          containerPort: 8000
        - name: metrics
          containerPort: 8080
        - name: probes
          containerPort: 8081
        livenessProbe:
          httpGet:
            path: /healthz
            port: probes
        readinessProbe:
          httpGet:
            path: /readyz
            port: probes
          periodSeconds: 5
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        lifecycle:
          # Proxies learn that a pod is going a moment after the pod does.
          preStop:
            sleep:
              seconds: 5
