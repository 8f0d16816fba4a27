package watch

import (
	"fmt"
	"hash/crc64"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// The functions here build new objects from the fields that the programs use. Whatever they do not name is
// dropped, such as labels, annotations, owner references, finalizers and managed fields, which only the
// size of a request limits. The results are safe for a write of the status, and for no other write.

const (
	// StubCodeBytes is the most memory that the lists of codes may take in the stub of a link.
	StubCodeBytes = 8 << 10
	// maxConditions is one more than a controller writes, so that a status with too many still shows that.
	maxConditions = 4
	// ShortText is the length to which KeepConditions cuts a text that is only ever compared.
	ShortText = 32
	// longestGenerated is the highest spec.codes.length of a domain.
	longestGenerated = 32
)

// kept marks the objects that are built here. The API server never sends this kind.
var kept = metav1.TypeMeta{Kind: "Kept"}

func keepMeta(meta *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: Intern(meta.Namespace), Name: meta.Name, UID: meta.UID,
		ResourceVersion: meta.ResourceVersion, Generation: meta.Generation, CreationTimestamp: meta.CreationTimestamp,
	}
}

// KeepLink returns a link for a program that validates links and does not redirect. It has the targets of
// its rules without their conditions, and the given status.
func KeepLink(link *v1.ShortLink, status v1.ShortLinkStatus) *v1.ShortLink {
	spec := &link.Spec
	rules := slices.Grow([]v1.Rule(nil), len(spec.Rules))
	for _, rule := range spec.Rules {
		rules = append(rules, v1.Rule{Target: rule.Target})
	}
	return &v1.ShortLink{TypeMeta: kept, ObjectMeta: keepMeta(&link.ObjectMeta), Status: status, Spec: v1.ShortLinkSpec{
		Domain: Intern(spec.Domain), Code: spec.Code, Aliases: spec.Aliases, RetiredCodes: spec.RetiredCodes,
		Target: spec.Target, TargetRef: spec.TargetRef, SubpathTarget: spec.SubpathTarget, FallbackTarget: spec.FallbackTarget, Rules: rules, Variants: spec.Variants,
		StartTime: spec.StartTime, ExpirationTime: spec.ExpirationTime, Disabled: spec.Disabled,
	}}
}

// LinkStub returns the stub of a link from KeepLink: its identity, its status and its codes. If the codes
// take more than StubCodeBytes, it has only the main code and shortRetiredCodes. No code is lost by that,
// since claims record who owns each.
func LinkStub(link *v1.ShortLink, codeBytes int) *v1.ShortLink {
	stub := &v1.ShortLink{TypeMeta: kept, ObjectMeta: link.ObjectMeta, Status: link.Status, Spec: v1.ShortLinkSpec{
		Domain: link.Spec.Domain, Code: link.Spec.Code, Aliases: link.Spec.Aliases, RetiredCodes: link.Spec.RetiredCodes,
	}}
	if codeBytes > StubCodeBytes {
		stub.Spec.Aliases, stub.Status.Aliases, stub.Spec.RetiredCodes = nil, nil, shortRetiredCodes(link.Spec.RetiredCodes)
	}
	return stub
}

// CodeBytes returns the memory that a link's lists of codes take.
func CodeBytes(link *v1.ShortLink) int {
	return SizeOf(&link.Spec.Aliases) + SizeOf(&link.Spec.RetiredCodes) + SizeOf(&link.Status.Aliases)
}

// shortRetiredCodes returns the retired codes that even the smallest stub keeps: those that have the form
// of a generated code. A link wants its generated code unless it is listed there.
func shortRetiredCodes(retired []string) (short []string) {
	for _, c := range retired {
		if len(c) <= longestGenerated && !strings.Contains(c, "/") {
			short = append(short, c)
		}
	}
	return short
}

// KeepClaim returns a claim with its name, version, age and spec.
func KeepClaim(claim *v1.CodeClaim) *v1.CodeClaim {
	spec := &claim.Spec
	return &v1.CodeClaim{
		TypeMeta:   kept,
		ObjectMeta: metav1.ObjectMeta{Name: claim.Name, ResourceVersion: claim.ResourceVersion, CreationTimestamp: claim.CreationTimestamp},
		Spec: v1.CodeClaimSpec{
			Domain: Intern(spec.Domain), Code: spec.Code, CodeMatching: Intern(spec.CodeMatching), Origin: Intern(spec.Origin), Number: spec.Number, Transfer: spec.Transfer,
			Link: v1.LinkReference{Namespace: Intern(spec.Link.Namespace), Name: spec.Link.Name},
		},
	}
}

func keepDomain(domain *v1.LinkDomain) *v1.LinkDomain {
	return &v1.LinkDomain{TypeMeta: kept, ObjectMeta: keepMeta(&domain.ObjectMeta), Spec: domain.Spec, Status: KeepDomainStatus(domain.Status)}
}

// KeepDomainStatus returns a domain's status as it is kept.
func KeepDomainStatus(status v1.LinkDomainStatus) v1.LinkDomainStatus {
	return v1.LinkDomainStatus{ObservedGeneration: status.ObservedGeneration, Conditions: KeepConditions(status.Conditions, ShortText)}
}

// KeepConditions returns a copy of conditions that is small even if they were forged. It shortens each
// message to messageBytes. Conditions that differ from those of a controller still do so afterwards.
func KeepConditions(conditions []metav1.Condition, messageBytes int) []metav1.Condition {
	conditions = slices.Clone(conditions[:min(len(conditions), maxConditions)])
	for i := range conditions {
		c := &conditions[i]
		c.Type, c.Status, c.Reason = Intern(Shorten(c.Type, ShortText)), Intern(c.Status), Intern(Shorten(c.Reason, ShortText))
		c.Message = Shorten(c.Message, messageBytes)
	}
	return conditions
}

// Shorten returns text if it has at most n bytes. Otherwise it returns a copy of its start, followed by a
// checksum, so that different texts stay different. n must be at least ShortText.
func Shorten(text string, n int) string {
	if len(text) <= n {
		return text
	}
	checksum := fmt.Sprintf("…%016x", crc64.Checksum([]byte(text), crc64.MakeTable(crc64.ECMA)))
	return strings.ToValidUTF8(text[:n-len(checksum)], "") + checksum
}
