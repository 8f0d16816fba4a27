{{/*
Object names do not include the release's name. The programs watch the whole cluster, so there must
be only one installation. With fixed names, Helm refuses a second one because the ClusterRoles exist.
*/}}

{{/* Renders the labels that every object has. The argument is the root context. */}}
{{- define "shortlink.labels" -}}
app.kubernetes.io/name: shortlink
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Renders the labels that select a component's pods. The argument is the component's name. */}}
{{- define "shortlink.selector" -}}
app.kubernetes.io/name: shortlink
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/*
Renders the metadata of a namespaced object. The argument is a dict with root (the root context) and
name, and optionally component and annotations.
*/}}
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

{{/*
Renders the objects of a manifest under files/, in the release's namespace and with the chart's labels.
The argument is a dict with root (the root context) and file, and optionally more labels.
*/}}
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
