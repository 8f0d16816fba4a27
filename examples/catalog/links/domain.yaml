apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata:
  name: links.example.com
spec:
  url: https://links.example.com
  allowedTargetHosts: [example.com, "*.example.com"]
