# Counts clicks in the PostgreSQL database whose URL is the key "dsn" of the Secret shortlink-statistics.
# List it after the api and networkpolicy components, which it changes too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target:
    kind: Deployment
    name: shortlink-(redirector|api)
  patch: |
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: --stats-database-file=/etc/shortlink/statistics/dsn
    - op: add
      path: /spec/template/spec/containers/0/volumeMounts
      value: [{name: statistics, mountPath: /etc/shortlink/statistics, readOnly: true}]
    - op: add
      path: /spec/template/spec/volumes
      value: [{name: statistics, secret: {secretName: shortlink-statistics, items: [{key: dsn, path: dsn}]}}]
- target:
    kind: NetworkPolicy
    name: shortlink
  patch: |
    - op: add
      path: /spec/egress/-
      value: {ports: [{port: 5432}, {port: 53}, {port: 53, protocol: UDP}]}
