package local

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// auditPolicy logs each request once: a watch when it starts, and any other request when it ends.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: Metadata
  userGroups: [system:serviceaccounts]
  verbs: [watch]
  omitStages: [ResponseComplete]
- level: Metadata
  userGroups: [system:serviceaccounts]
`

// Request is one request by a service account, as the audit log recorded it. It may have been refused.
type Request struct {
	// Account is the service account's name.
	Account string
	// Credential tells apart the processes that share an account.
	Credential string
	Verb       string
	// Resource is the plural name with any subresource, such as "shortlinks/status".
	Resource        string
	Namespace, Name string
	// Status is the HTTP status of the answer.
	Status int
}

// IsWrite reports whether the request tried to change something.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

type auditEvent struct {
	Verb      string                    `json:"verb"`
	User      authenticationv1.UserInfo `json:"user"`
	ObjectRef struct {
		Resource    string `json:"resource"`
		Subresource string `json:"subresource"`
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
	} `json:"objectRef"`
	ResponseStatus struct {
		Code int `json:"code"`
	} `json:"responseStatus"`
}

// AuditLog returns the path of the audit log, which needs Options.Audit.
func (cp *ControlPlane) AuditLog() string { return filepath.Join(cp.scratch, "audit.log") }

func (cp *ControlPlane) enableAudit(apiServer *envtest.APIServer, policy string) error {
	if policy == "" {
		policy = filepath.Join(cp.scratch, "audit-policy.yaml")
		if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
			return fmt.Errorf("write the audit policy: %w", err)
		}
	}
	apiServer.Configure().
		Set("audit-policy-file", policy).
		Set("audit-log-path", cp.AuditLog()).
		Set("audit-log-mode", "blocking").
		// This size, in megabytes, is never reached. If the log were rotated, Requests would miss entries.
		Set("audit-log-maxsize", "100000")
	return nil
}

// AuditPosition marks a place in the audit log. The zero value is its beginning.
type AuditPosition int64

// Requests returns the requests that service accounts have made since a position, oldest first, and the
// position after the last of them. A request is recorded just after it is answered. This needs Options.Audit.
func (cp *ControlPlane) Requests(since AuditPosition) ([]Request, AuditPosition, error) {
	file, err := os.Open(cp.AuditLog())
	if err != nil {
		return nil, since, fmt.Errorf("open the audit log, which needs Options.Audit: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, since, fmt.Errorf("read the audit log: %w", err)
	}
	content := make([]byte, info.Size()-int64(since))
	if _, err := file.ReadAt(content, int64(since)); err != nil {
		return nil, since, fmt.Errorf("read the audit log: %w", err)
	}
	// The last line may be half written.
	content = content[:bytes.LastIndexByte(content, '\n')+1]

	var requests []Request
	for line := range bytes.Lines(content) {
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, since, fmt.Errorf("decode the audit event %q: %w", line, err)
		}
		requests = append(requests, event.request())
	}
	return requests, since + AuditPosition(len(content)), nil
}

func (e auditEvent) request() Request {
	return Request{
		Account:    e.User.Username[strings.LastIndexByte(e.User.Username, ':')+1:],
		Credential: strings.Join(e.User.Extra["authentication.kubernetes.io/credential-id"], ","),
		Verb:       e.Verb,
		Resource:   strings.TrimSuffix(e.ObjectRef.Resource+"/"+e.ObjectRef.Subresource, "/"),
		Namespace:  e.ObjectRef.Namespace,
		Name:       e.ObjectRef.Name,
		Status:     e.ResponseStatus.Code,
	}
}
