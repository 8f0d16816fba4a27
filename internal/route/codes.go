package route

import (
	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

// AdmitDeclared says why a link cannot declare the code c in this domain, or returns nil. It does
// not check whether another link has the code.
func (d *Domain) AdmitDeclared(spec *v1.ShortLinkSpec, c string) *Refusal {
	switch err := code.Validate(c, d.Spec.CodeMatching); {
	case err != nil:
		return Refuse(v1.ReasonInvalidCode, "%v", err)
	case code.Contains(spec.RetiredCodes, c, d.Spec.CodeMatching):
		return Refuse(v1.ReasonInvalidCode, "code %q is both declared and retired: remove it from one of the two", c)
	case d.IsSharedPrefix(c):
		return Refuse(v1.ReasonInvalidCode, "code %q is a shared prefix of domain %q: choose a code under it, such as %q", c, d.Name, c+"/name")
	}
	return nil
}

// AdmitRetired says why the code c cannot be retired in this domain, or returns nil.
func (d *Domain) AdmitRetired(c string) *Refusal {
	if err := code.Validate(c, d.Spec.CodeMatching); err != nil {
		return Refuse(v1.ReasonInvalidCode, "retired %v", err)
	}
	if d.IsSharedPrefix(c) {
		return Refuse(v1.ReasonInvalidCode, "retired code %q is a shared prefix of domain %q: remove it from retiredCodes", c, d.Name)
	}
	return nil
}

// RequireCode refuses a link without spec.code if the domain generates no codes.
func (d *Domain) RequireCode(spec *v1.ShortLinkSpec) *Refusal {
	if spec.Code != "" || d.Spec.Codes.Strategy != v1.StrategyNone {
		return nil
	}
	return Refuse(v1.ReasonCodeRequired, "domain %q generates no codes: set spec.code", d.Name)
}
