{{/*
Names do not depend on the release: the programs watch the whole cluster, so there is one
installation, and Helm refuses a second because its ClusterRoles are taken.
*/}}

{{/* The labels of every object. Takes the root context. */}}
{{- define "shortlink.labels" -}}
app.kubernetes.io/name: shortlink
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The labels that select a component's pods. Takes its name. */}}
{{- define "shortlink.selector" -}}
app.kubernetes.io/name: shortlink
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* The metadata of a namespaced object. Takes root and name, and perhaps component and annotations. */}}
{{- define "shortlink.metadata" -}}
metadata:
  name: {{ .name }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- include "shortlink.labels" .root | nindent 4 }}
    {{- with .component }}
    app.kubernetes.io/component: {{ . }}
    {{- end }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* The objects of a manifest in files/, moved to the release's namespace. Takes root and file, and perhaps labels. */}}
{{- define "shortlink.copied" -}}
{{- $text := .root.Files.Get (print "files/" .file) | required (print "the chart lacks files/" .file) }}
{{- $text = replace "namespace: shortlink-system" (print "namespace: " (quote .root.Release.Namespace)) $text }}
{{- range regexSplit "(?m)^---$" $text -1 }}
{{- with fromYaml . }}
{{- $labels := merge (dict) (.metadata.labels | default dict) (include "shortlink.labels" $.root | fromYaml) ($.labels | default dict) }}
{{- $_ := set .metadata "labels" $labels }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
{{- end }}
