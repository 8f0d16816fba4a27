// Package tracking recognises the labels and annotations by which Flux, Argo CD and Helm track their objects.
package tracking

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	labels = []string{
		"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
		"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace",
		// Before version 3, Argo CD tracks by the second label, and would prune a copy that had it.
		"argocd.argoproj.io/instance", "app.kubernetes.io/instance",
	}
	annotations = []string{"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id", "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"}
)

func isLabel(key, value string) bool {
	return slices.Contains(labels, key) || key == "app.kubernetes.io/managed-by" && value == "Helm"
}

func isAnnotation(key, _ string) bool { return slices.Contains(annotations, key) }

// IsManaged reports whether GitOps manages an object, and so would undo a change to it.
func IsManaged(meta *metav1.ObjectMeta) bool {
	unmarked := meta.DeepCopy()
	RemoveMarks(unmarked)
	return len(unmarked.Labels)+len(unmarked.Annotations) < len(meta.Labels)+len(meta.Annotations)
}

// RemoveMarks makes an object one that GitOps does not manage.
func RemoveMarks(meta *metav1.ObjectMeta) {
	maps.DeleteFunc(meta.Labels, isLabel)
	maps.DeleteFunc(meta.Annotations, isAnnotation)
}
