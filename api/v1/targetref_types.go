package v1

// TargetRef names an object of the link's namespace whose address is the link's target.
type TargetRef struct {
	// kind is Ingress or HTTPRoute.
	Kind TargetKind `json:"kind"`

	// name is the object's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')`,message="must be the name of an object in the link's own namespace, such as grafana"
	Name string `json:"name"`

	// host chooses one of the object's hosts. It is needed only if there are several.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')`,message="must be a host as the object writes it, in lower case and with no scheme, port or wildcard"
	// +optional
	Host string `json:"host,omitempty"`

	// scheme is http or https. It is not read from the object, because TLS often
	// ends before the cluster.
	// +kubebuilder:validation:Enum=http;https
	// +kubebuilder:default=https
	// +optional
	Scheme string `json:"scheme,omitempty"`

	// path follows the host, and may have a query and a fragment. The default is
	// the object's one path that is not a pattern, or else "/".
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^/([^/\\\p{Cc}][^\\\p{Cc}]*)?$')`,message="must start with one slash, and hold no backslash or line break, such as /dashboards"
	// +optional
	Path string `json:"path,omitempty"`
}

// TargetKind is a kind of object that a link can follow.
//
// +kubebuilder:validation:Enum=Ingress;HTTPRoute
type TargetKind string

// These are the values of TargetKind.
const (
	KindIngress   TargetKind = "Ingress"
	KindHTTPRoute TargetKind = "HTTPRoute"
)

// String returns the kind and the name, as messages write them.
func (r *TargetRef) String() string { return string(r.Kind) + " " + r.Name }
