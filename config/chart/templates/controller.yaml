{{- $args := list "--namespace=$(POD_NAMESPACE)" (print "--stride=" .Values.controller.stride) }}
{{- with .Values.controller.follow }}
{{- $args = append $args (print "--follow=" (join "," .)) }}
{{- end }}
{{- $namespace := dict "name" "POD_NAMESPACE" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.namespace")) }}
{{- include "shortlink.workload" (dict "root" . "component" "controller" "args" $args "env" (list $namespace)) }}
