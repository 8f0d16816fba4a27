# What short URLs start with, such as https://go.example.com. Required. It becomes the URL of the
# LinkDomain "default", and the host and path of the Ingress or HTTPRoute.
url: ""

# No image is published. Push one with `make image-push IMG=registry.example.com/shortlink:v0.1.0`,
# and set repository and tag to match. The default works only on nodes that already have that image.
image:
  repository: shortlink
  # Empty, the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

domain:
  # Whether the chart manages the LinkDomain "default". An uninstall leaves it in place.
  create: true
  # Any field of a LinkDomain's spec but url, such as extraHosts, codes or allowedTargetHosts.
  spec: {}

# Hosts of your other LinkDomains, for the Ingress or HTTPRoute to serve too.
otherHosts: []

# debug, info, warn or error.
logLevel: info

# Where the platform assigns user IDs, as OpenShift does, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

controller:
  # The step between one replica's numbers, and so the most replicas that work at once.
  stride: 16
  replicas: 2
  # Sized for 100,000 links. Write the memory limit in whole Mi or Gi: GOMEMLIMIT is set to 80% of it.
  resources:
    requests:
      cpu: 100m
      memory: 400Mi
    limits:
      memory: 420Mi
  # Whether a PodDisruptionBudget lets only one pod be evicted at a time.
  disruptionBudget: true
  extraArgs: []
  extraEnv: []
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  # Empty, pods prefer different nodes and zones.
  topologySpreadConstraints: []

redirector:
  # Logs every request, with the visitor's address.
  accessLog: false
  # Networks whose X-Forwarded-For and country headers are believed, such as 10.0.0.0/8.
  trustedProxies: []
  # The header in which a trusted proxy gives the visitor's country, such as CF-IPCountry.
  countryHeader: ""
  # A pod that is told to stop serves as usual for preStopSeconds, while proxies learn of it,
  # and then answers with "Connection: close" for drainSeconds.
  preStopSeconds: 15
  drainSeconds: 5
  replicas: 2
  # Sized for 100,000 links. Write the memory limit in whole Mi or Gi: GOMEMLIMIT is set to 80% of it.
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
    limits:
      memory: 512Mi
  # Whether a PodDisruptionBudget lets only one pod be evicted at a time.
  disruptionBudget: true
  extraArgs: []
  extraEnv: []
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  # Empty, pods prefer different nodes and zones.
  topologySpreadConstraints: []

# Click statistics, which are off until a Secret is named.
statistics:
  # A Secret in the release's namespace, and its key that holds a URL such as
  # postgres://shortlink:PASSWORD@postgres.example.com/shortlink.
  existingSecret: ""
  key: dsn

# The goo.gl-compatible REST API, as the Service shortlink-api.
api:
  enabled: false
  # The namespace of the links of a request that names none.
  namespace: default
  # When shortening a URL again returns the same link: always, recent or never.
  reuse: always
  # Requests carry Kubernetes tokens. Leave tlsSecretName empty only where TLS ends before the Ingress controller.
  ingress:
    # Empty, there is no Ingress. Use a host that serves no short links.
    host: ""
    tlsSecretName: shortlink-api-tls
    annotations: {}
  replicas: 2
  # Write the memory limit in whole Mi or Gi: GOMEMLIMIT is set to 80% of it.
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
    limits:
      memory: 640Mi
  # Whether a PodDisruptionBudget lets only one pod be evicted at a time.
  disruptionBudget: true
  extraArgs: []
  extraEnv: []
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  # Empty, pods prefer different nodes and zones.
  topologySpreadConstraints: []

# The redirector's Service.
service:
  type: ClusterIP
  annotations: {}

ingress:
  enabled: true
  # Empty, the cluster's default IngressClass.
  className: ""
  annotations: {}
  tls:
    # Leave this off where TLS ends before the Ingress controller.
    enabled: false
    # The Secret with a certificate for every host. Empty, the Ingress controller's default certificate.
    secretName: shortlink-tls

# Needs the Gateway API. You probably want ingress.enabled=false with it.
httpRoute:
  enabled: false
  # Required, such as [{name: public, namespace: gateway-system}].
  parentRefs: []
  annotations: {}

# A ServiceMonitor, which needs the Prometheus Operator.
prometheus:
  enabled: false
  # Labels by which your Prometheus selects ServiceMonitors and rules, such as {release: kube-prometheus-stack}.
  labels: {}
  alerts: true
  # A ConfigMap for Grafana's sidecar.
  dashboard: true

networkPolicy:
  enabled: false
  # Peers that may ask for short URLs. Empty, all may.
  visitorsFrom: []
  # Peers that may call the REST API. Empty, all may.
  apiFrom: []
  # Peers that may read /metrics.
  metricsFrom:
  - namespaceSelector:
      matchLabels:
        metrics: enabled
  # The ports that the pods may connect to. See `kubectl -n default get endpointslice kubernetes`.
  apiServerPorts: [443, 6443, 8443]
  # With statistics, this port and DNS are open too.
  databasePort: 5432
  extraEgress: []
