# Chart values that are applied on top of components.yaml, and change nearly every default.
url: https://Go.Example.com:8443/s/
image: {repository: registry.example.com/shortlink, tag: "1.10", pullPolicy: Always, pullSecrets: [registry]}
domain:
  spec:
    extraHosts: [go, 127.0.0.1]
    codeMatching: IgnoreCase
    codes: {strategy: Random, length: 8}
    maxCodesPerNamespace: 2000000
    namespaceSelector: {matchLabels: {links: "true"}}
    allowedTargetHosts: ["*.example.com"]
    notFoundTarget: https://www.example.com/search?q={path}
otherHosts: [links.example.org]
logLevel: debug
podSecurityContext: {runAsUser: null, runAsGroup: null}
controller:
  stride: 1000
  resources: {limits: {memory: 2Gi, cpu: 2}}
  extraArgs: [--lease-duration=30s]
  extraEnv: [{name: GOGC, value: "50"}]
  podLabels: {team: platform}
  podAnnotations: {example.com/owner: platform}
  priorityClassName: system-cluster-critical
  tolerations: [{key: dedicated, operator: Exists}]
  topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]
redirector:
  accessLog: true
  trustedProxies: [10.0.0.0/8, "fd00::/8"]
  countryHeader: CF-IPCountry
  geoip: {file: countries.mmdb, updater: {image: registry.example.com/updater}}
  preStopSeconds: 40
  drainSeconds: 1
service: {type: LoadBalancer, annotations: {example.com/internal: "true"}}
ingress:
  className: traefik
  annotations: {cert-manager.io/cluster-issuer: public}
  tls: {enabled: true}
prometheus: {labels: {release: monitoring}}
networkPolicy:
  visitorsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: traefik}}}]
  extraEgress: [{ports: [{port: 53, protocol: UDP}]}]
api:
  ingress: {host: api.example.com}
