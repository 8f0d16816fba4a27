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
  {{- if .Values.statistics.existingSecret }}
  - ports:
    - port: {{ $own.databasePort }}
    - port: 53
    - port: 53
      protocol: UDP
  {{- end }}
  {{- with $own.extraEgress }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- range $component, $peers := dict "redirector" $own.visitorsFrom "api" $own.apiFrom }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "shortlink.metadata" (dict "root" $ "name" (print "shortlink-" $component) "component" $component) }}
spec:
  podSelector:
    matchLabels:
      {{- include "shortlink.selector" $component | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  - ports:
    - port: http
    {{- with $peers }}
    from:
      {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
