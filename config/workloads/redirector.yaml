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
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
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
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: shortlink
            app.kubernetes.io/component: redirector
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: shortlink
            app.kubernetes.io/component: redirector
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      # The snapshot lets a container that restarts while the API server is down go on serving. The volume
      # has no sizeLimit, because the kubelet would evict the pod for exceeding one.
      volumes:
      - name: snapshot
        emptyDir: {}
      containers:
      - name: redirector
        image: shortlink
        imagePullPolicy: IfNotPresent
        args:
        - redirector
        - --bind-address=:8000
        - --metrics-bind-address=:8080
        - --health-probe-bind-address=:8081
        - --snapshot-file=/var/cache/shortlink/snapshot
        env:
        # This is 80% of the memory limit, so that Go collects garbage more often instead of being killed
        # by the kernel. Change both together.
        - name: GOMEMLIMIT
          value: 409MiB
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
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet:
            path: /readyz
            port: probes
          periodSeconds: 5
          timeoutSeconds: 3
        # Sized for 100,000 links.
        resources:
          requests:
            cpu: 100m
            memory: 256Mi
          limits:
            memory: 512Mi
        volumeMounts:
        - name: snapshot
          mountPath: /var/cache/shortlink
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        lifecycle:
          # Keep serving until the proxies have learnt that this pod is stopping. The program's own
          # --drain-period starts after this.
          preStop:
            sleep:
              seconds: 15
