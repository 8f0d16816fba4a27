# A link needs only a target. It then gets a generated code, which appears in its status.
# With "listed: true", it is shown on the domain's front page, together with its description.
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: operator-pattern
  namespace: default
spec:
  target: https://kubernetes.io/docs/concepts/extend-kubernetes/operator/
  description: What a Kubernetes operator is
  listed: true
---
# A link can choose its code, and have more codes as aliases.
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
  listed: true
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
  description: This year's invitation
  listed: true
