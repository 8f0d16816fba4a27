package v1

// Condition types.
const (
	// ConditionReady is true when a link or a domain works as its spec says. A
	// link that is scheduled, expired or disabled is still Ready.
	ConditionReady = "Ready"
	// ConditionStalled is present, and true, only while a link is refused for a
	// reason that someone has to fix.
	ConditionStalled = "Stalled"
	// ConditionActive is true while a link redirects to its target.
	ConditionActive = "Active"
)

// Reasons for Ready=True.
const (
	ReasonGranted  = "Granted"  // a link holds every code that it asks for
	ReasonAccepted = "Accepted" // a domain grants codes
)

// Reasons for a link's Ready=False while it waits for its domain, or for the object
// that its targetRef names. These do not set Stalled.
const (
	ReasonDomainNotFound = "DomainNotFound"
	ReasonDomainNotReady = "DomainNotReady"
	ReasonTargetNotFound = "TargetNotFound"
)

// Reasons for a link's Ready=False and Stalled=True.
const (
	ReasonCodeTaken           = "CodeTaken"
	ReasonCodeRequired        = "CodeRequired"
	ReasonCodeLimitReached    = "CodeLimitReached"
	ReasonInvalidCode         = "InvalidCode"
	ReasonInvalidTarget       = "InvalidTarget"
	ReasonTargetNotAllowed    = "TargetNotAllowed"
	ReasonNamespaceNotAllowed = "NamespaceNotAllowed"
	ReasonBlocked             = "Blocked"
	ReasonTooLarge            = "TooLarge" // the controller has no memory left for a large link
)

// Reasons for a link's Active condition. It is true only with ReasonRedirecting.
const (
	ReasonRedirecting = "Redirecting"
	ReasonScheduled   = "Scheduled"
	ReasonExpired     = "Expired"
	ReasonDisabled    = "Disabled"
	ReasonNotServed   = "NotServed"
)

// Reasons for a domain's Ready=False.
const (
	ReasonHostTaken           = "HostTaken"
	ReasonInvalidSpec         = "InvalidSpec"
	ReasonCodeMatchingChanged = "CodeMatchingChanged"
)
