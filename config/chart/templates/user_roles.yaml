{{- include "shortlink.copied" (dict "root" . "file" "rbac/user_roles.yaml") }}
