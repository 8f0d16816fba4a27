apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- bases/shortlink.dev_codeclaims.yaml
- bases/shortlink.dev_linkblocks.yaml
- bases/shortlink.dev_linkdomains.yaml
- bases/shortlink.dev_shortlinks.yaml
