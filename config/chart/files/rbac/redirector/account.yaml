apiVersion: v1
kind: ServiceAccount
metadata:
  name: shortlink-redirector
  namespace: shortlink-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shortlink-redirector
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: shortlink-redirector
subjects:
- kind: ServiceAccount
  name: shortlink-redirector
  namespace: shortlink-system
