# Links that name no domain use the one called "default".
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata:
  name: default
spec:
  # Where visitors reach the redirector, such as https://go.example.com. The value below works with:
  # kubectl -n shortlink-system port-forward service/shortlink-redirector 8000:80
  url: http://localhost:8000
  extraHosts: ["127.0.0.1"]
