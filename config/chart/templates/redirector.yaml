{{- $own := .Values.redirector }}
{{- $args := list "--bind-address=:8000" (printf "--drain-period=%ds" (int $own.drainSeconds)) }}
{{- if $own.accessLog }}
{{- $args = append $args "--access-log" }}
{{- end }}
{{- with $own.trustedProxies }}
{{- $args = append $args (print "--trusted-proxies=" (join "," .)) }}
{{- end }}
{{- with $own.countryHeader }}
{{- if not $own.trustedProxies }}
{{- fail "redirector.countryHeader counts only from trusted proxies: name them in redirector.trustedProxies" }}
{{- end }}
{{- $args = append $args (print "--country-header=" .) }}
{{- end }}
{{- $grace := add $own.preStopSeconds $own.drainSeconds 20 }}
{{- /* The value is absent after `helm upgrade --reuse-values` from a chart that lacked it. */}}
{{- include "shortlink.workload" (dict "root" . "component" "redirector" "args" $args "httpPort" 8000 "statistics" true "snapshot" (ne (toString $own.snapshot) "false") "preStopSeconds" $own.preStopSeconds "graceSeconds" $grace) }}
---
apiVersion: v1
kind: Service
{{ include "shortlink.metadata" (dict "root" . "name" "shortlink-redirector" "component" "redirector" "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "shortlink.selector" "redirector" | nindent 4 }}
  ports:
  - name: http
    port: 80
    targetPort: http
    appProtocol: http
