{{- if .Values.ingress.enabled }}
{{- $hosts := include "shortlink.hosts" . | fromYaml }}
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "shortlink.metadata" (dict "root" . "name" "shortlink" "component" "redirector" "annotations" .Values.ingress.annotations) }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .Values.ingress.tls.enabled }}
  tls:
  - hosts: {{ keys $hosts | sortAlpha | toJson }}
    {{- with .Values.ingress.tls.secretName }}
    secretName: {{ quote . }}
    {{- end }}
  {{- end }}
  rules:
  {{- range $host, $path := $hosts }}
  - host: {{ quote $host }}
    http:
      paths:
      {{- range prepend (include "shortlink.wellKnownPaths" (dict "root" $ "prefix" $path) | fromYamlArray) (dict "type" "Prefix" "value" $path) }}
      - path: {{ quote .value }}
        pathType: {{ .type }}
        backend:
          service:
            name: shortlink-redirector
            port:
              name: http
      {{- end }}
  {{- end }}
{{- end }}
