package v1

// Branding is how a domain's public pages look.
type Branding struct {
	// name is shown in place of the domain's host.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Name string `json:"name,omitempty"`

	// logo is a PNG, JPEG or WebP image of up to 64 KiB, as a data: URL.
	// +kubebuilder:validation:MaxLength=87408
	// +kubebuilder:validation:XValidation:rule=`self.matches('^data:image/(png|jpeg|webp);base64,[A-Za-z0-9+/]+={0,2}$')`,message="must be data:image/png;base64, and then the image in base64 on one line; jpeg and webp work too"
	// +optional
	Logo string `json:"logo,omitempty"`

	// color is the color of links and buttons, such as "#0a5" or "#00aa55". Pages
	// darken or lighten it as far as legible text needs.
	// +kubebuilder:validation:MaxLength=7
	// +kubebuilder:validation:XValidation:rule=`self.matches('^#([0-9a-fA-F]{3}){1,2}$')`,message="must be # and 3 or 6 hex digits, in quotes, such as '#00aa55'"
	// +optional
	Color string `json:"color,omitempty"`

	// helpURL is a page that the error pages link to.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule=`self.matches(r'^https?://[^\s/?#@\\]+([/?#]\S*)?$')`,message="must be an http:// or https:// URL with no spaces, such as https://example.com/help"
	// +optional
	HelpURL string `json:"helpURL,omitempty"`
}

// WellKnownFile is a file that a domain's hosts serve under /.well-known/.
type WellKnownFile struct {
	// name is what follows /.well-known/, such as assetlinks.json.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[a-zA-Z0-9_-][a-zA-Z0-9._-]*(/[a-zA-Z0-9_-][a-zA-Z0-9._-]*)*$')`,message="must be what follows /.well-known/, such as assetlinks.json"
	Name string `json:"name"`

	// contentType is application/json or text/plain.
	// +kubebuilder:default=application/json
	// +optional
	ContentType ContentType `json:"contentType,omitempty"`

	// content is the file, of up to 128 KiB.
	// +kubebuilder:validation:MaxLength=131072
	// +kubebuilder:validation:XValidation:rule=`size(bytes(self)) <= 131072`,message="may have 131072 bytes: shorten it"
	Content string `json:"content"`
}

// ContentType is the media type of a WellKnownFile.
//
// +kubebuilder:validation:Enum=application/json;text/plain
type ContentType string

// These are the values of ContentType.
const (
	ContentJSON ContentType = "application/json"
	ContentText ContentType = "text/plain"
)
