package v1

// These limits are in the CRDs too. The programs check them again, for manifests
// that have not been through an API server.
const (
	MaxCodeLength   = 128      // characters
	MaxTargetLength = 8192     // characters
	MaxTargetBytes  = 64 << 10 // bytes, over all the targets of one link
	MaxStatusCodes  = 128      // entries of status.aliases
)

// DefaultDomain is the LinkDomain of a link that names none.
const DefaultDomain = "default"

// The CEL rules below must never refuse a value that the programs accept. The
// programs check more than CEL can, such as Unicode classes and the syntax of a
// host, and the controller reports what they refuse in the link's status.
//
// Every time field in this package needs a CEL rule that reads its value, as
// startTime has. Without one, the API server accepts a list for a string that has
// a format. Go cannot decode that, and one such object would stop every informer.

// Target is an absolute URL that visitors are sent to. Surrounding white space is ignored.
//
// +kubebuilder:validation:MaxLength=8192
// +kubebuilder:validation:XValidation:rule=`self.trim().matches('^[a-zA-Z][a-zA-Z0-9+.-]*:') && !self.trim().matches('^(localhost|[^:]*[.][^:]*):[0-9]+([/?#]|$)')`,message="needs a scheme: write the whole URL, starting with https://"
// +kubebuilder:validation:XValidation:rule=`!self.trim().matches('^(?i)(javascript|data|vbscript|file|blob):')`,message="javascript:, data:, vbscript:, file: and blob: are never allowed: write an https:// URL"
// +kubebuilder:validation:XValidation:rule=`!self.trim().matches('^(?i)https?:([^/]|/[^/]|//[/?#]|/{0,2}$)')`,message="needs two slashes and then a host, as in https://example.com/"
// +kubebuilder:validation:XValidation:rule=`!self.trim().matches('^[^:]*://[^/?#]*@')`,message="must not hold credentials: remove the part of the host up to the @"
// +kubebuilder:validation:XValidation:rule=`!self.trim().matches(r'\p{Cc}')`,message="must not hold line breaks or other control characters: write it on one line"
// +kubebuilder:validation:XValidation:rule=`!self.matches(r'^[^?#]*\\')`,message="must not hold a backslash before the query: write / or %5C"
type Target = string

// Code is the part of a short URL after the domain: letters, digits, marks and
// emoji of any script and "-_.~:@", in segments joined by "/".
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=128
// +kubebuilder:validation:XValidation:rule=`self.matches(r'^([a-zA-Z0-9_.~:@/-]|[^\x00-\x7f])*$')`,message="may hold only letters, digits, emoji and -_.~:@/"
// +kubebuilder:validation:XValidation:rule=`!self.matches('^/|//|/$')`,message="must not start or end with a slash, or hold two in a row"
// +kubebuilder:validation:XValidation:rule=`!(self in ['robots.txt', 'favicon.ico'])`,message="robots.txt and favicon.ico are reserved, since browsers and crawlers ask for them: choose another code"
// +kubebuilder:validation:XValidation:rule=`!self.matches('(^|/)[.]')`,message="a segment that starts with a dot is reserved: choose another code"
// +kubebuilder:validation:XValidation:rule=`!self.startsWith('info/')`,message="codes under info/ are reserved for info pages: choose another code"
// +kubebuilder:validation:XValidation:rule=`!self.matches('([.]qr|[.:])$')`,message="an ending of .qr, a dot or a colon is reserved: choose another code"
type Code = string

// DomainName is the name of a LinkDomain.
//
// +kubebuilder:validation:MaxLength=200
// +kubebuilder:validation:XValidation:rule=`self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')`,message="must be the name of a LinkDomain, such as default: see kubectl get linkdomains"
type DomainName = string

// CodeMatching says when two spellings are the same code.
//
// +kubebuilder:validation:Enum=Exact;IgnoreCase
type CodeMatching string

// These are the values of CodeMatching.
const (
	MatchExact      CodeMatching = "Exact"
	MatchIgnoreCase CodeMatching = "IgnoreCase"
)
