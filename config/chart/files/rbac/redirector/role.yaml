---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shortlink-redirector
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
  - shortlinks
  verbs:
  - list
  - watch
