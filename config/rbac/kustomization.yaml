apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- controller/role.yaml
- controller/account.yaml
- redirector/role.yaml
- redirector/account.yaml
- user_roles.yaml
