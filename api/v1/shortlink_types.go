package v1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ShortLink is a short URL and where it leads.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=sl
// +kubebuilder:metadata:annotations={"kustomize.toolkit.fluxcd.io/prune=disabled","argocd.argoproj.io/sync-options=Prune=false,Delete=false"}
// +kubebuilder:printcolumn:name=URL,type=string,JSONPath=`.status.url`
// +kubebuilder:printcolumn:name=Target,type=string,JSONPath=`.*.target`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Active,type=string,JSONPath=`.status.conditions[?(@.type=="Active")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:selectablefield:JSONPath=`.status.code`
// +kubebuilder:selectablefield:JSONPath=`.spec.domain`
// +kubebuilder:validation:XValidation:rule=`has(self.spec) && has(self.spec.target) || has(self.spec) && has(self.spec.targetRef)`,fieldPath=".spec.target",reason=FieldValueRequired,message="write the URL that the link leads to, such as https://example.com/page"
type ShortLink struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the link as its author wants it.
	// +optional
	Spec ShortLinkSpec `json:"spec"`

	// status is what the controller has granted.
	// +kubebuilder:default={}
	// +optional
	Status ShortLinkStatus `json:"status,omitzero"`
}

// ShortLinkSpec is a link as its author wants it.
//
// +kubebuilder:validation:XValidation:rule=`!has(self.startTime) || !has(self.expirationTime) || self.startTime < self.expirationTime`,fieldPath=".expirationTime",message="must be later than startTime"
// +kubebuilder:validation:XValidation:rule=`(has(self.target) ? size(bytes(self.target)) : 0) + (has(self.subpathTarget) ? size(bytes(self.subpathTarget)) : 0) + (has(self.fallbackTarget) ? size(bytes(self.fallbackTarget)) : 0) + (has(self.rules) ? self.rules.map(r, size(bytes(r.target))).sum() : 0) + (has(self.variants) ? self.variants.map(v, size(bytes(v.target))).sum() : 0) <= 65536`,message="the targets of one link may hold 65536 bytes in all: shorten them, or split the link"
// +kubebuilder:validation:XValidation:rule=`!has(self.targetRef) || !has(self.target)`,fieldPath=".targetRef",message="takes the place of target: remove one of the two"
type ShortLinkSpec struct {
	// target is where the link leads. A link needs either this or targetRef.
	// +optional
	Target Target `json:"target,omitempty"`

	// targetRef makes the link follow an Ingress or an HTTPRoute of its namespace.
	// +optional
	TargetRef *TargetRef `json:"targetRef,omitempty"`

	// domain names the LinkDomain that serves the link.
	// +kubebuilder:default=default
	// +optional
	Domain DomainName `json:"domain,omitempty"`

	// code is the link's code. Omit it to have one generated.
	// +optional
	Code Code `json:"code,omitempty"`

	// aliases are more codes that lead to the link.
	// +kubebuilder:validation:MaxItems=32
	// +listType=set
	// +optional
	Aliases []Code `json:"aliases,omitempty"`

	// retiredCodes are codes that the link no longer uses. They answer 410, and
	// other namespaces cannot claim them. Retiring a generated code gives the link
	// a new one.
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	RetiredCodes []Code `json:"retiredCodes,omitempty"`

	// description says what the link is for. Its info page and the directory show it.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Description string `json:"description,omitempty"`

	// tags are words to find the link by, in any script. Visitors never see them.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=64
	// +listType=set
	// +optional
	Tags []string `json:"tags,omitempty"`

	// listed shows the link in its domain's directory, which anyone may read.
	// +kubebuilder:default=false
	// +optional
	Listed bool `json:"listed,omitempty"`

	// statusCode is the redirect's HTTP status. 301 and 308 are permanent; 307
	// and 308 make a client repeat its method and body.
	// +kubebuilder:validation:Enum=301;302;307;308
	// +kubebuilder:default=302
	// +optional
	StatusCode int32 `json:"statusCode,omitempty"`

	// cacheSeconds is how long a browser may cache the redirect. If it is not set,
	// it is 0 for 302 and 307, and 90 for 301 and 308.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=31536000
	// +optional
	CacheSeconds *int32 `json:"cacheSeconds,omitempty"`

	// queryPolicy says what happens to the query of a visitor's request. Merge
	// adds it to the target's query, and keeps the target's value where both have
	// a parameter. Override adds it, and keeps the visitor's value. Drop ignores
	// it.
	// +kubebuilder:default=Merge
	// +optional
	QueryPolicy QueryPolicy `json:"queryPolicy,omitempty"`

	// subpathTarget is where paths below the code lead. Each "{path}" in it is
	// replaced by the rest of the path.
	// +kubebuilder:validation:XValidation:rule=`!self.matches('^[^:]*://[^/?#]*[{]path[}]')`,message="must not have {path} in its host: put it after the host and a slash"
	// +optional
	SubpathTarget Target `json:"subpathTarget,omitempty"`

	// startTime is when the link starts to redirect.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	// +kubebuilder:validation:XValidation:rule=`self.getFullYear() >= 0 && self.getFullYear() <= 9999`,message="must be a time such as 2030-01-01T00:00:00Z, in the years 0000 to 9999 of UTC"
	// +optional
	StartTime *metav1.Time `json:"startTime,omitempty"`

	// expirationTime is when the link stops redirecting.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Format=date-time
	// +kubebuilder:validation:Pattern=`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`
	// +kubebuilder:validation:XValidation:rule=`self.getFullYear() >= 0 && self.getFullYear() <= 9999`,message="must be a time such as 2030-01-01T00:00:00Z, in the years 0000 to 9999 of UTC"
	// +optional
	ExpirationTime *metav1.Time `json:"expirationTime,omitempty"`

	// fallbackTarget is where the link leads before startTime and from expirationTime on.
	// +optional
	FallbackTarget Target `json:"fallbackTarget,omitempty"`

	// disabled makes the link answer 410. It keeps its codes.
	// +kubebuilder:default=false
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// rules send some visitors elsewhere. The first that matches wins.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	// +optional
	Rules []Rule `json:"rules,omitempty"`

	// variants divide the visitors that no rule matches among several targets, by
	// percentage. Any share that is left goes to target.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule=`self.map(v, v.percent).sum() <= 100`,message="the percents may add up to at most 100"
	// +listType=atomic
	// +optional
	Variants []Variant `json:"variants,omitempty"`
}

// QueryPolicy says what happens to the query of a visitor's request.
//
// +kubebuilder:validation:Enum=Merge;Override;Drop
type QueryPolicy string

// These are the values of QueryPolicy.
const (
	QueryMerge    QueryPolicy = "Merge"
	QueryOverride QueryPolicy = "Override"
	QueryDrop     QueryPolicy = "Drop"
)

// ShortLinkStatus is what the controller has granted to a link.
type ShortLinkStatus struct {
	// observedGeneration is the generation that this status describes, or -1
	// before the controller has seen the link.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// code is the link's main code.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Code string `json:"code,omitempty"`

	// url is the short URL.
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	URL string `json:"url,omitempty"`

	// target is the URL that spec.targetRef stands for now. Other links have none.
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	Target string `json:"target,omitempty"`

	// aliases are all the other codes that the link is served under.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=128
	// +listType=atomic
	// +optional
	Aliases []string `json:"aliases,omitempty"`

	// conditions are Ready and Active. Stalled is present too while the link is
	// refused for a reason that someone has to fix.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:XValidation:rule=`self.all(c, c.lastTransitionTime.getFullYear() >= 0)`,message="lastTransitionTime must be a time such as 2030-01-01T00:00:00Z"
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ShortLinkList is a list of links.
//
// +kubebuilder:object:root=true
type ShortLinkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ShortLink `json:"items"`
}

// TagsAnnotation holds tags, joined by commas, that were imported and are not in spec.tags.
const TagsAnnotation = "shortlink.dev/tags"

// TransferAnnotation is on a link that a transfer has made or adopted, and names the link that it follows.
const TransferAnnotation = "shortlink.dev/transferred-from"

// Tags returns spec.tags or, for a link that has none there, the tags of TagsAnnotation.
func (l *ShortLink) Tags() []string {
	if joined := l.Annotations[TagsAnnotation]; len(l.Spec.Tags) == 0 && joined != "" {
		return strings.Split(joined, ",")
	}
	return l.Spec.Tags
}

// Target returns spec.target or, for a link with a targetRef, status.target. That is empty until the
// controller has found the object.
func (l *ShortLink) Target() string {
	if l.Spec.TargetRef != nil {
		return l.Status.Target
	}
	return l.Spec.Target
}

// DeclaredCodes returns code, if it is set, and then aliases.
func (s *ShortLinkSpec) DeclaredCodes() []string { return codes(s.Code, s.Aliases) }

// Codes returns code, if it is set, and then aliases.
func (s *ShortLinkStatus) Codes() []string { return codes(s.Code, s.Aliases) }

func codes(code string, aliases []string) []string {
	var all []string
	if code != "" {
		all = append(all, code)
	}
	return append(all, aliases...)
}
