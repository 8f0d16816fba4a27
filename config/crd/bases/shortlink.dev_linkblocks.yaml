---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: linkblocks.shortlink.dev
spec:
  group: shortlink.dev
  names:
    kind: LinkBlock
    listKind: LinkBlockList
    plural: linkblocks
    singular: linkblock
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          LinkBlock stops codes, and links that lead to given hosts or URLs, in every
          namespace. They answer 410 until the block is deleted. It is managed by an
          administrator, and has no status.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is what the block stops, and why.
            properties:
              codes:
                description: codes are stopped whoever holds them, and even if nobody
                  does.
                items:
                  description: BlockedCode is a code in a domain.
                  properties:
                    code:
                      description: code is the code, in any spelling that the domain
                        takes for it.
                      maxLength: 128
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: may hold only letters, digits, emoji and -_.~:@/
                        rule: self.matches(r'^([a-zA-Z0-9_.~:@/-]|[^\x00-\x7f])*$')
                      - message: must not start or end with a slash, or hold two in
                          a row
                        rule: '!self.matches(''^/|//|/$'')'
                      - message: 'robots.txt and favicon.ico are reserved, since browsers
                          and crawlers ask for them: choose another code'
                        rule: '!(self in [''robots.txt'', ''favicon.ico''])'
                      - message: 'a segment that starts with a dot is reserved: choose
                          another code'
                        rule: '!self.matches(''(^|/)[.]'')'
                      - message: 'codes under info/ are reserved for info pages: choose
                          another code'
                        rule: '!self.startsWith(''info/'')'
                      - message: 'an ending of .qr, a dot or a colon is reserved:
                          choose another code'
                        rule: '!self.matches(''([.]qr|[.:])$'')'
                    domain:
                      default: default
                      description: domain names the LinkDomain.
                      maxLength: 200
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be the name of a LinkDomain, such as default:
                          see kubectl get linkdomains'
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                  required:
                  - code
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              reason:
                description: reason says why. Owners read it in their link's status.
                  Visitors never do.
                maxLength: 512
                minLength: 1
                type: string
              targetHosts:
                description: |-
                  targetHosts stops every link that has a target on one of these hosts.
                  "*.example.com" covers every host below example.com, but not example.com
                  itself.
                items:
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: must be a host such as example.com or *.example.com,
                      with no scheme, port or path
                    rule: self.matches(r'^(([*][.])?[^\s/?#@:*\\]+|\[[0-9a-fA-F:.]+\])$')
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              targetURLs:
                description: |-
                  targetURLs stops every link that has a target with the same host and path as
                  one of these URLs, and with each parameter of its query. A path that ends in
                  "/*" covers all below it. The scheme, port and fragment do not matter.
                items:
                  maxLength: 8192
                  type: string
                  x-kubernetes-validations:
                  - message: 'needs a scheme: write the whole URL, starting with https://'
                    rule: self.matches('^[a-zA-Z][a-zA-Z0-9+.-]*:')
                  - message: 'must not have a * or an @ in its host: write one host,
                      or use targetHosts'
                    rule: '!self.matches(''^[^/]*//[^/?#]*[*@]'')'
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
            required:
            - reason
            type: object
            x-kubernetes-validations:
            - message: 'blocks nothing: add an entry to codes, targetHosts or targetURLs'
              rule: '(has(self.codes) ? size(self.codes) : 0) + (has(self.targetHosts)
                ? size(self.targetHosts) : 0) + (has(self.targetURLs) ? size(self.targetURLs)
                : 0) > 0'
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
