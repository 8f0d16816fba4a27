# A target is all that a link needs. Its generated code appears in status.
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: operator-pattern
  namespace: default
spec:
  target: https://kubernetes.io/docs/concepts/extend-kubernetes/operator/
---
# A link can choose its code, and answer to more than one.
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: handbook
  namespace: default
spec:
  target: https://example.com/handbook
  code: "handbook"
  aliases: ["hb", "team/handbook"]
  description: Staff handbook
---
# A retired code answers 410 Gone, and no other namespace can take it.
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: invitation
  namespace: default
spec:
  target: https://example.com/invitation?year=2027
  code: "join"
  retiredCodes: ["join-2026"]
