---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: codeclaims.shortlink.dev
spec:
  group: shortlink.dev
  names:
    kind: CodeClaim
    listKind: CodeClaimList
    plural: codeclaims
    singular: codeclaim
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.domain
      name: Domain
      type: string
    - jsonPath: .spec.code
      name: Code
      type: string
    - jsonPath: .spec.link.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.link.name
      name: Link
      type: string
    - jsonPath: .spec.origin
      name: Origin
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          CodeClaim records who owns one code in one domain. Its name is derived from the
          domain and the code, so only one claim on a code can exist. The controller
          creates claims and never deletes them. A claim has no status, so applying it
          from a backup restores it completely.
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
            description: spec is the code and its owner.
            properties:
              code:
                description: code is the code, spelled as it was when it was first
                  claimed.
                maxLength: 128
                minLength: 1
                type: string
              codeMatching:
                default: Exact
                description: |-
                  codeMatching is the codeMatching that the domain had when the code was
                  claimed.
                enum:
                - Exact
                - IgnoreCase
                type: string
              domain:
                description: domain names the LinkDomain.
                maxLength: 200
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of a LinkDomain, such as default: see
                    kubectl get linkdomains'
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              link:
                description: |-
                  link is the owner of the code. It is identified by name and not by UID,
                  because a restore from a backup changes UIDs.
                properties:
                  name:
                    description: name is the link's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: namespace is the owning namespace.
                    maxLength: 63
                    minLength: 1
                    type: string
                required:
                - namespace
                type: object
              number:
                description: number is the counter value that the code was generated
                  from, if any.
                format: int64
                maximum: 9007199254740991
                minimum: 0
                type: integer
              origin:
                description: |-
                  origin says why the code was claimed. Generated means that the controller
                  chose it. Declared means that a link has it in code or aliases. Reserved
                  means that it is the first segment of a nested code, or a retired code.
                enum:
                - Generated
                - Declared
                - Reserved
                type: string
              transfer:
                description: |-
                  transfer is set by kubectl shortlink transfer, which moves links to another
                  namespace together with their claims.
                properties:
                  formerNamespaces:
                    description: |-
                      formerNamespaces are the namespaces that had the code, the earliest first.
                      The clicks that it got there count for its link.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: set
                  from:
                    description: |-
                      from is the link that had the code, while a transfer is under way. It is
                      served until the new link's status lists the code.
                    properties:
                      name:
                        description: name is the link's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: namespace is the link's namespace.
                        maxLength: 63
                        minLength: 1
                        type: string
                      uid:
                        description: uid tells the link from a later one of the same
                          name.
                        maxLength: 64
                        type: string
                    required:
                    - name
                    - namespace
                    type: object
                type: object
            required:
            - code
            - domain
            - link
            - origin
            type: object
            x-kubernetes-validations:
            - message: domain, code and codeMatching cannot be changed, since the
                claim is named after them
              rule: self.domain == oldSelf.domain && self.code == oldSelf.code &&
                self.codeMatching == oldSelf.codeMatching
            - message: a Reserved claim has no link name, and every other claim has
                one
              rule: has(self.link.name) == (self.origin != 'Reserved')
            - message: 'transfer.formerNamespaces must not have the claim''s present
                namespace: remove it there'
              rule: '!has(self.transfer) || !has(self.transfer.formerNamespaces) ||
                !(self.link.__namespace__ in self.transfer.formerNamespaces)'
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'a claim''s name is its domain, a dot and a digest of its code:
            restore claims under their own names'
          rule: self.metadata.name.startsWith(self.spec.domain + '.')
    selectableFields:
    - jsonPath: .spec.domain
    - jsonPath: .spec.code
    - jsonPath: .spec.link.namespace
    - jsonPath: .spec.link.name
    served: true
    storage: true
    subresources: {}
