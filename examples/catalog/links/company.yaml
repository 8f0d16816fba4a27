apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: handbook
spec:
  domain: links.example.com
  code: handbook
  aliases: [hb]
  target: https://example.com/handbook
  subpathTarget: https://example.com/handbook/{path}
---
# Printed on the badges. Its code was generated, and then pinned.
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: visitor-wifi
spec:
  code: "x7Kp2Q"
  domain: links.example.com
  target: https://it.example.com/wifi
