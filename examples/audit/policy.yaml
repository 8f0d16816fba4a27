# An audit policy for kube-apiserver that records who changed a link, a domain, a claim or a block.
# The first rule that matches a request decides, so put these before the rules of your own policy.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
omitManagedFields: true
rules:
# The controller writes a claim and a status for every link, and its own log says why. It has no
# other writes here. If shortlink runs in another namespace, change the name.
- level: None
  users: [system:serviceaccount:shortlink-system:shortlink-controller]
  resources:
  - group: shortlink.dev
# The response holds the whole object as it was stored, even after a patch.
- level: RequestResponse
  verbs: [create, update, patch, delete, deletecollection]
  resources:
  - group: shortlink.dev
