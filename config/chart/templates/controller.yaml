{{- $args := list "--namespace=$(POD_NAMESPACE)" (print "--stride=" .Values.controller.stride) }}
{{- $namespace := dict "name" "POD_NAMESPACE" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.namespace")) }}
{{- include "shortlink.workload" (dict "root" . "component" "controller" "args" $args "env" (list $namespace)) }}
