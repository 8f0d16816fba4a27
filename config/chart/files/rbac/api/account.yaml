apiVersion: v1
kind: ServiceAccount
metadata:
  name: shortlink-api
  namespace: shortlink-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shortlink-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: shortlink-api
subjects:
- kind: ServiceAccount
  name: shortlink-api
  namespace: shortlink-system
