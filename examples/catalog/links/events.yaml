# This link has expired and leads to its fallback. GitOps tools still show it as healthy, since that is what its spec asks for.
apiVersion: shortlink.dev/v1
kind: ShortLink
metadata:
  name: summit-2024
spec:
  domain: links.example.com
  code: summit-2024
  target: https://events.example.com/summit/register
  expirationTime: "2024-06-01T00:00:00Z"
  fallbackTarget: https://events.example.com/summit/recordings
