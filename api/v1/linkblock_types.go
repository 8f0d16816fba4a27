package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LinkBlock stops codes, and links that lead to given hosts or URLs, in every
// namespace. They answer 410 until the block is deleted. It is managed by an
// administrator, and has no status.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:metadata:annotations={"kustomize.toolkit.fluxcd.io/prune=disabled","argocd.argoproj.io/sync-options=Prune=false,Delete=false"}
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.spec.reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type LinkBlock struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what the block stops, and why.
	Spec LinkBlockSpec `json:"spec"`
}

// LinkBlockSpec is what a block stops, and why.
//
// +kubebuilder:validation:XValidation:rule=`(has(self.codes) ? size(self.codes) : 0) + (has(self.targetHosts) ? size(self.targetHosts) : 0) + (has(self.targetURLs) ? size(self.targetURLs) : 0) > 0`,message="blocks nothing: add an entry to codes, targetHosts or targetURLs"
type LinkBlockSpec struct {
	// reason says why. Owners read it in their link's status. Visitors never do.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Reason string `json:"reason"`

	// codes are stopped whoever holds them, and even if nobody does.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Codes []BlockedCode `json:"codes,omitempty"`

	// targetHosts stops every link that has a target on one of these hosts.
	// "*.example.com" covers every host below example.com, but not example.com
	// itself.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:XValidation:rule=`self.matches(r'^(([*][.])?[^\s/?#@:*\\]+|\[[0-9a-fA-F:.]+\])$')`,message="must be a host such as example.com or *.example.com, with no scheme, port or path"
	// +listType=set
	// +optional
	TargetHosts []string `json:"targetHosts,omitempty"`

	// targetURLs stops every link that has a target with the same host and path as
	// one of these URLs, and with each parameter of its query. A path that ends in
	// "/*" covers all below it. The scheme, port and fragment do not matter.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=8192
	// +kubebuilder:validation:items:XValidation:rule=`self.matches('^[a-zA-Z][a-zA-Z0-9+.-]*:')`,message="needs a scheme: write the whole URL, starting with https://"
	// +kubebuilder:validation:items:XValidation:rule=`!self.matches('^[^/]*//[^/?#]*[*@]')`,message="must not have a * or an @ in its host: write one host, or use targetHosts"
	// +listType=set
	// +optional
	TargetURLs []string `json:"targetURLs,omitempty"`
}

// BlockedCode is a code in a domain.
type BlockedCode struct {
	// domain names the LinkDomain.
	// +kubebuilder:default=default
	// +optional
	Domain DomainName `json:"domain,omitempty"`

	// code is the code, in any spelling that the domain takes for it.
	Code Code `json:"code"`
}

// LinkBlockList is a list of blocks.
//
// +kubebuilder:object:root=true
type LinkBlockList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []LinkBlock `json:"items"`
}
