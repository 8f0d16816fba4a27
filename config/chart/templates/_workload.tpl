{{/*
Renders GOMEMLIMIT as 80% of the given memory limit. Go then collects garbage more often as it nears
the limit, instead of being killed by the kernel.
*/}}
{{- define "shortlink.goMemoryLimit" -}}
{{- $mebibytes := regexFind "^[0-9]+" . | atoi | mul (ternary 1024 1 (hasSuffix "Gi" .)) }}
{{- div (mul $mebibytes 4) 5 }}MiB
{{- end }}

{{/*
Renders one server: its ServiceAccount and roles, its Deployment and its PodDisruptionBudget.
The argument is a dict with these keys:
  root        the root context
  component   the subcommand to run, which is also the key of the server's values
  args        the subcommand's flags
It may also have env, httpPort, preStopSeconds, graceSeconds, volumes, volumeMounts, sidecars, statistics,
which is true if the server uses the statistics database, and snapshot, which is true if it saves a snapshot.
*/}}
{{- define "shortlink.workload" -}}
{{- $all := .root.Values }}
{{- $own := get $all .component }}
{{- $database := and .statistics $all.statistics.existingSecret }}
{{- $name := print "shortlink-" .component }}
{{- $metadata := include "shortlink.metadata" (dict "root" .root "name" $name "component" .component) }}
{{- $selector := include "shortlink.selector" .component }}
{{- include "shortlink.copied" (dict "root" .root "file" (printf "rbac/%s/account.yaml" .component)) }}
{{- include "shortlink.copied" (dict "root" .root "file" (printf "rbac/%s/role.yaml" .component)) }}
---
apiVersion: apps/v1
kind: Deployment
{{ $metadata }}
spec:
  replicas: {{ $own.replicas }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $selector) ($own.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $own.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ .graceSeconds | default 30 }}
      {{- with $all.image.pullSecrets }}
      imagePullSecrets:
      {{- range . }}
      - name: {{ quote . }}
      {{- end }}
      {{- end }}
      {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $own $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not $own.topologySpreadConstraints }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            {{- $selector | nindent 12 }}
      {{- end }}
      {{- end }}
      securityContext:
        {{- toYaml $all.podSecurityContext | nindent 8 }}
      {{- if or $database .snapshot .volumes }}
      volumes:
      {{- end }}
      {{- if $database }}
      - name: statistics
        secret:
          secretName: {{ quote $database }}
          optional: true
          items:
          - key: {{ quote $all.statistics.key }}
            path: dsn
      {{- end }}
      {{- if .snapshot }}
      - name: snapshot
        emptyDir: {}
      {{- end }}
      {{- with .volumes }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      containers:
      - name: {{ .component }}
        image: "{{ $all.image.repository }}{{ with $all.image.digest }}@{{ . }}{{ else }}:{{ $all.image.tag | default .root.Chart.AppVersion | replace "+" "_" }}{{ end }}"
        imagePullPolicy: {{ $all.image.pullPolicy }}
        args:
        {{- $shared := list "--metrics-bind-address=:8080" "--health-probe-bind-address=:8081" (print "--log-level=" $all.logLevel) }}
        {{- if $database }}
        {{- $shared = append $shared "--stats-database-file=/etc/shortlink/statistics/dsn" }}
        {{- end }}
        {{- if .snapshot }}
        {{- $shared = append $shared "--snapshot-file=/var/cache/shortlink/snapshot" }}
        {{- end }}
        {{- concat (list .component) .args $shared ($own.extraArgs | default list) | toYaml | nindent 8 }}
        env:
        {{- $memory := dict "name" "GOMEMLIMIT" "value" (include "shortlink.goMemoryLimit" $own.resources.limits.memory) }}
        {{- concat (.env | default list) (list $memory) ($own.extraEnv | default list) | toYaml | nindent 8 }}
        ports:
        {{- with .httpPort }}
        - name: http
          containerPort: {{ . }}
        {{- end }}
        - name: metrics
          containerPort: 8080
        - name: probes
          containerPort: 8081
        livenessProbe:
          httpGet:
            path: /healthz
            port: probes
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet:
            path: /readyz
            port: probes
          periodSeconds: 5
          timeoutSeconds: 3
        resources:
          {{- toYaml $own.resources | nindent 10 }}
        {{- if or $database .snapshot .volumeMounts }}
        volumeMounts:
        {{- end }}
        {{- if $database }}
        - name: statistics
          mountPath: /etc/shortlink/statistics
          readOnly: true
        {{- end }}
        {{- if .snapshot }}
        - name: snapshot
          mountPath: /var/cache/shortlink
        {{- end }}
        {{- with .volumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        {{- with .preStopSeconds }}
        lifecycle:
          preStop:
            sleep:
              seconds: {{ . }}
        {{- end }}
      {{- with .sidecars }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
{{- if $own.disruptionBudget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ $metadata }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
{{- end }}
{{- end }}
