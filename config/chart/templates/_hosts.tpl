{{- define "shortlink.url" -}}
{{- required "url is not set: say what short URLs start with, as in --set url=https://go.example.com" .Values.url }}
{{- end }}

{{/*
Renders a YAML map from each host that must be routed to its path prefix. Neither an Ingress nor an
HTTPRoute can name an IP address, so any address in the domain's extraHosts is left out.
*/}}
{{- define "shortlink.hosts" -}}
{{- $url := include "shortlink.url" . | urlParse }}
{{- $main := regexReplaceAll ":[0-9]*$" $url.host "" }}
{{- $address := "^([0-9.]+|\\[.*\\])$" }}
{{- if regexMatch $address $main }}
{{- fail (printf "url has the address %s, and an Ingress or HTTPRoute needs a host name: use one, or turn off ingress.enabled and httpRoute.enabled" $main) }}
{{- end }}
{{- $hosts := dict }}
{{- range prepend (.Values.domain.spec.extraHosts | default list) $main }}
{{- $host := lower . | trimSuffix "." }}
{{- if not (regexMatch $address $host) }}
{{- if not (regexMatch "^[a-z0-9.-]+$" $host) }}
{{- fail (printf "an Ingress or HTTPRoute cannot name the host %q: write it in ASCII letters, digits and hyphens, using punycode if it is international" .) }}
{{- end }}
{{- $_ := set $hosts $host (trimSuffix "/" $url.path | default "/") }}
{{- end }}
{{- end }}
{{- range .Values.otherHosts }}
{{- $_ := set $hosts . "/" }}
{{- end }}
{{- toYaml $hosts }}
{{- end }}

{{/*
Renders a YAML list of the domain's well-known files that a path prefix does not cover. Each is routed by
itself, because the rest of such a host belongs to another service.
*/}}
{{- define "shortlink.wellKnownPaths" -}}
{{- $paths := list }}
{{- if ne .prefix "/" }}
{{- range .root.Values.domain.spec.wellKnown }}
{{- $paths = append $paths (dict "type" "Exact" "value" (print "/.well-known/" .name)) }}
{{- end }}
{{- end }}
{{- toYaml $paths }}
{{- end }}
