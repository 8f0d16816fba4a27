# It has expired, and is still healthy: it does what it says.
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
