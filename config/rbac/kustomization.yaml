apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- controller/role.yaml
- controller/account.yaml
- redirector/role.yaml
- redirector/account.yaml
- api/role.yaml
- api/account.yaml
- user_roles.yaml
