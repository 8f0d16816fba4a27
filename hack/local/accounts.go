package local

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// The service accounts of config/rbac.
const (
	ControllerAccount = "shortlink-controller"
	RedirectorAccount = "shortlink-redirector"
)

// tokenLifetime matches that of envtest's certificates.
const tokenLifetime = 7 * 24 * time.Hour

// KubeconfigFor writes a kubeconfig for a service account in Namespace and returns its path.
// Each call gets a token of its own, by which the audit log tells replicas apart.
func (cp *ControlPlane) KubeconfigFor(ctx context.Context, account string) (string, error) {
	owner := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: account}}
	token := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	if err := cp.client.SubResource("token").Create(ctx, owner, token); err != nil {
		return "", fmt.Errorf("get a token for service account %q of config/rbac: %w", account, err)
	}

	const name = "local"
	config := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: cp.Config.Host, CertificateAuthorityData: cp.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: Namespace}},
		CurrentContext: name,
	}
	path := filepath.Join(cp.scratch, account+"-"+rand.Text()+".kubeconfig")
	if err := clientcmd.WriteToFile(config, path); err != nil {
		return "", fmt.Errorf("write the kubeconfig of service account %q: %w", account, err)
	}
	return path, nil
}
