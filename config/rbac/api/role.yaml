---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shortlink-api
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - list
  - watch
- apiGroups:
  - shortlink.dev
  resources:
  - codeclaims
  - linkblocks
  - linkdomains
  verbs:
  - list
  - watch
- apiGroups:
  - shortlink.dev
  resources:
  - shortlinks
  verbs:
  - get
  - list
  - watch
