{{- $own := .Values.networkPolicy }}
{{- if $own.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "shortlink.metadata" (dict "root" . "name" "shortlink") }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: shortlink
  policyTypes: [Ingress, Egress]
  ingress:
  - from:
      {{- toYaml $own.metricsFrom | nindent 4 }}
    ports:
    - port: metrics
  egress:
  - ports:
    {{- range $own.apiServerPorts }}
    - port: {{ . }}
    {{- end }}
  {{- with $own.extraEgress }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "shortlink.metadata" (dict "root" . "name" "shortlink-redirector" "component" "redirector") }}
spec:
  podSelector:
    matchLabels:
      {{- include "shortlink.selector" "redirector" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  - ports:
    - port: http
    {{- with $own.visitorsFrom }}
    from:
      {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
