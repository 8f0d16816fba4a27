package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// CodeClaim records who owns one code in one domain. Its name is derived from the
// domain and the code, so only one claim on a code can exist. The controller
// creates claims and never deletes them. A claim has no status, so applying it
// from a backup restores it completely.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:metadata:annotations={"kustomize.toolkit.fluxcd.io/prune=disabled","argocd.argoproj.io/sync-options=Prune=false,Delete=false"}
// +kubebuilder:printcolumn:name=Domain,type=string,JSONPath=`.spec.domain`
// +kubebuilder:printcolumn:name=Code,type=string,JSONPath=`.spec.code`
// +kubebuilder:printcolumn:name=Namespace,type=string,JSONPath=`.spec.link.namespace`
// +kubebuilder:printcolumn:name=Link,type=string,JSONPath=`.spec.link.name`
// +kubebuilder:printcolumn:name=Origin,type=string,JSONPath=`.spec.origin`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:selectablefield:JSONPath=`.spec.domain`
// +kubebuilder:selectablefield:JSONPath=`.spec.code`
// +kubebuilder:selectablefield:JSONPath=`.spec.link.namespace`
// +kubebuilder:selectablefield:JSONPath=`.spec.link.name`
// +kubebuilder:validation:XValidation:rule=`self.metadata.name.startsWith(self.spec.domain + '.')`,message="a claim's name is its domain, a dot and a digest of its code: restore claims under their own names"
type CodeClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the code and its owner.
	Spec CodeClaimSpec `json:"spec"`
}

// CodeClaimSpec is a code and its owner.
//
// +kubebuilder:validation:XValidation:rule=`self.domain == oldSelf.domain && self.code == oldSelf.code && self.codeMatching == oldSelf.codeMatching`,message="domain, code and codeMatching cannot be changed, since the claim is named after them"
// +kubebuilder:validation:XValidation:rule=`has(self.link.name) == (self.origin != 'Reserved')`,message="a Reserved claim has no link name, and every other claim has one"
// +kubebuilder:validation:XValidation:rule=`!has(self.transfer) || !has(self.transfer.formerNamespaces) || !(self.link.__namespace__ in self.transfer.formerNamespaces)`,message="transfer.formerNamespaces must not have the claim's present namespace: remove it there"
type CodeClaimSpec struct {
	// domain names the LinkDomain.
	Domain DomainName `json:"domain"`

	// code is the code, spelled as it was when it was first claimed.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Code string `json:"code"`

	// codeMatching is the codeMatching that the domain had when the code was
	// claimed.
	// +kubebuilder:default=Exact
	// +optional
	CodeMatching CodeMatching `json:"codeMatching,omitempty"`

	// link is the owner of the code. It is identified by name and not by UID,
	// because a restore from a backup changes UIDs.
	Link LinkReference `json:"link"`

	// origin says why the code was claimed. Generated means that the controller
	// chose it. Declared means that a link has it in code or aliases. Reserved
	// means that it is the first segment of a nested code, or a retired code.
	Origin Origin `json:"origin"`

	// number is the counter value that the code was generated from, if any.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9007199254740991
	// +optional
	Number *int64 `json:"number,omitempty"`

	// transfer is set by kubectl shortlink transfer, which moves links to another
	// namespace together with their claims.
	// +optional
	Transfer *Transfer `json:"transfer,omitempty"`
}

// Transfer records that a claim has come from other namespaces.
type Transfer struct {
	// from is the link that had the code, while a transfer is under way. It is
	// served until the new link's status lists the code.
	// +optional
	From *TransferSource `json:"from,omitempty"`

	// formerNamespaces are the namespaces that had the code, the earliest first.
	// The clicks that it got there count for its link.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +listType=set
	// +optional
	FormerNamespaces []string `json:"formerNamespaces,omitempty"`
}

// TransferSource is the link that a code is being transferred from.
type TransferSource struct {
	// namespace is the link's namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// name is the link's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// uid tells the link from a later one of the same name.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	// +optional
	UID types.UID `json:"uid,omitempty"`
}

// TransferredFrom returns the link that the code is being transferred from, or the zero value.
func (s *CodeClaimSpec) TransferredFrom() LinkReference {
	if s.Transfer == nil || s.Transfer.From == nil {
		return LinkReference{}
	}
	return LinkReference{Namespace: s.Transfer.From.Namespace, Name: s.Transfer.From.Name}
}

// FormerNamespaces returns transfer.formerNamespaces, or nil.
func (s *CodeClaimSpec) FormerNamespaces() []string {
	if s.Transfer == nil {
		return nil
	}
	return s.Transfer.FormerNamespaces
}

// MaxNumber is the highest number that a claim can record.
const MaxNumber = 1<<53 - 1

// LinkReference names a ShortLink or, for a Reserved claim, only a namespace.
type LinkReference struct {
	// namespace is the owning namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// name is the link's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
}

// Origin says why a code was claimed.
//
// +kubebuilder:validation:Enum=Generated;Declared;Reserved
type Origin string

// These are the values of Origin.
const (
	OriginGenerated Origin = "Generated"
	OriginDeclared  Origin = "Declared"
	OriginReserved  Origin = "Reserved"
)

// CodeClaimList is a list of claims.
//
// +kubebuilder:object:root=true
type CodeClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CodeClaim `json:"items"`
}
