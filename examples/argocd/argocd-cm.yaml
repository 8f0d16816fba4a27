# Argo CD health checks for links and domains. Merge them into argocd-cm:
#   kubectl patch configmap argocd-cm -n argocd --patch-file argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.shortlink.dev_ShortLink: |
    local health = {status = "Progressing", message = "Waiting for the shortlink controller"}
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return health
    end
    for _, condition in ipairs(obj.status.conditions or {}) do
      if condition.type == "Stalled" and condition.status == "True" then
        return {status = "Degraded", message = condition.reason .. ": " .. condition.message}
      end
      -- An expired, scheduled or disabled link is still Ready, because it does what its spec says.
      if condition.type == "Ready" and condition.status == "True" then
        health = {status = "Healthy", message = obj.status.url}
      elseif condition.type == "Ready" then
        health.message = condition.reason .. ": " .. condition.message
      end
    end
    return health
  resource.customizations.health.shortlink.dev_LinkDomain: |
    if obj.status ~= nil and obj.status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(obj.status.conditions or {}) do
        if condition.type == "Ready" and condition.status == "True" then
          return {status = "Healthy", message = obj.spec.url}
        elseif condition.type == "Ready" then
          return {status = "Degraded", message = condition.reason .. ": " .. condition.message}
        end
      end
    end
    return {status = "Progressing", message = "Waiting for the shortlink controller"}
