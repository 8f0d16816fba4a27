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
# This link is printed on visitors' badges. Its code was generated, and `kubectl shortlink pin` then wrote it here.
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: visitor-wifi
spec:
  code: "x7Kp2Q"
  domain: links.example.com
  target: https://it.example.com/wifi
