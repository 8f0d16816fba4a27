apiVersion: v1
kind: ServiceAccount
metadata:
  name: shortlink-controller
  namespace: shortlink-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: shortlink-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: shortlink-controller
subjects:
- kind: ServiceAccount
  name: shortlink-controller
  namespace: shortlink-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shortlink-controller
  namespace: shortlink-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: shortlink-controller
subjects:
- kind: ServiceAccount
  name: shortlink-controller
  namespace: shortlink-system
