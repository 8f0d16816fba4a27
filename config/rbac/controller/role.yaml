---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shortlink-controller
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - list
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - gateway.networking.k8s.io
  resources:
  - httproutes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - shortlink.dev
  resources:
  - codeclaims
  verbs:
  - create
  - get
  - list
  - update
  - watch
- apiGroups:
  - shortlink.dev
  resources:
  - linkblocks
  verbs:
  - list
  - watch
- apiGroups:
  - shortlink.dev
  resources:
  - linkdomains
  - shortlinks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - shortlink.dev
  resources:
  - linkdomains/status
  - shortlinks/status
  verbs:
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shortlink-controller
  namespace: shortlink-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - get
  - update
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - shortlink-key
  resources:
  - secrets
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
