{{- if .Values.prometheus.enabled }}
{{- include "shortlink.copied" (dict "root" . "file" "prometheus/monitor.yaml" "labels" .Values.prometheus.labels) }}
{{- if .Values.prometheus.alerts }}
{{- include "shortlink.copied" (dict "root" . "file" "prometheus/alerts.yaml" "labels" .Values.prometheus.labels) }}
{{- end }}
{{- if .Values.prometheus.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shortlink-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "shortlink.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  shortlink.json: |
    {{- .Files.Get "files/prometheus/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
