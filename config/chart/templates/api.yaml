{{- $own := .Values.api }}
{{- if and $own.ingress.host (not $own.enabled) }}
{{- fail "api.ingress.host is set, and the API is off: set api.enabled=true" }}
{{- end }}
{{- if $own.enabled }}
{{- $args := list "--bind-address=:8001" (print "--namespace=" $own.namespace) (print "--reuse=" $own.reuse) }}
{{- include "shortlink.workload" (dict "root" . "component" "api" "args" $args "httpPort" 8001 "statistics" true "preStopSeconds" 15 "graceSeconds" 45) }}
---
apiVersion: v1
kind: Service
{{ include "shortlink.metadata" (dict "root" . "name" "shortlink-api" "component" "api") }}
spec:
  selector:
    {{- include "shortlink.selector" "api" | nindent 4 }}
  ports:
  - name: http
    port: 80
    targetPort: http
    appProtocol: http
{{- with $own.ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "shortlink.metadata" (dict "root" $ "name" "shortlink-api" "component" "api" "annotations" $own.ingress.annotations) }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $own.ingress.tlsSecretName }}
  tls:
  - hosts: [{{ quote $own.ingress.host }}]
    secretName: {{ quote . }}
  {{- end }}
  rules:
  - host: {{ quote . }}
    http:
      paths:
      - path: /urlshortener/v1
        pathType: Prefix
        backend:
          service:
            name: shortlink-api
            port:
              name: http
{{- end }}
{{- end }}
