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
{{- $geoip := $own.geoip | default dict }}
{{- $volumes := list }}
{{- $mounts := list }}
{{- $sidecars := list }}
{{- if $geoip.file }}
{{- if not (or $geoip.volume $geoip.updater) }}
{{- fail "nothing provides redirector.geoip.file: set redirector.geoip.volume or redirector.geoip.updater" }}
{{- end }}
{{- $mount := dict "name" "geoip" "mountPath" "/var/lib/geoip" }}
{{- $args = append $args (printf "--geoip-database=%s/%s" $mount.mountPath $geoip.file) }}
{{- $volumes = list (merge (dict "name" "geoip") ($geoip.volume | default (dict "emptyDir" dict))) }}
{{- $mounts = list (merge (dict "readOnly" true) $mount) }}
{{- with $geoip.updater }}
{{- if not .image }}
{{- fail "redirector.geoip.updater has no image: set redirector.geoip.updater.image" }}
{{- end }}
{{- $restricted := dict "allowPrivilegeEscalation" false "capabilities" (dict "drop" (list "ALL")) }}
{{- $updater := mergeOverwrite (dict "name" "geoip-updater" "securityContext" $restricted) (deepCopy .) }}
{{- $sidecars = list (set $updater "volumeMounts" (append (.volumeMounts | default list) $mount)) }}
{{- end }}
{{- else if or $geoip.volume $geoip.updater }}
{{- fail "redirector.geoip.file is not set: give the database's path within the volume, such as GeoLite2-Country.mmdb" }}
{{- end }}
{{- $grace := add $own.preStopSeconds $own.drainSeconds 20 }}
{{- /* The value is absent after `helm upgrade --reuse-values` from a chart that lacked it. */}}
{{- include "shortlink.workload" (dict "root" . "component" "redirector" "args" $args "httpPort" 8000 "statistics" true "snapshot" (ne (toString $own.snapshot) "false") "preStopSeconds" $own.preStopSeconds "graceSeconds" $grace "volumes" $volumes "volumeMounts" $mounts "sidecars" $sidecars) }}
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
