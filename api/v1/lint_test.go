package v1_test

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/shortlink-operator/shortlink/internal/gitops/lint"
	"github.com/shortlink-operator/shortlink/internal/gitops/manifest"
)

// expectLintToAgree is called on every object that this suite asks the server to
// create. No rule is added without such an object, so lint cannot fall behind.
func (k kind) expectLintToAgree(ctx context.Context, o object, verdict error) {
	GinkgoHelper()
	if verdict != nil && !apierrors.IsInvalid(verdict) && !apierrors.IsBadRequest(verdict) {
		return // not a verdict on the object
	}
	encoded, err := json.Marshal(o)
	Expect(err).NotTo(HaveOccurred())
	report, err := lint.Run(ctx, []string{manifest.Stdin}, bytes.NewReader(encoded), "default")
	Expect(err).NotTo(HaveOccurred())
	refused := slices.ContainsFunc(report.Findings, func(f lint.Finding) bool {
		return f.Reason == lint.ReasonSchema || f.Reason == lint.ReasonUnreadable
	})
	if refused != (verdict != nil) {
		// lint stands in for kubectl, which writes 1.0 as 1 and has the server refuse unknown fields. This suite does neither.
		var sent object
		Expect(utiljson.Unmarshal(encoded, &sent)).To(Succeed())
		request := server.Post().AbsPath(k.url()).SetHeader("Content-Type", "application/json")
		_, verdict = send(ctx, request.Param("dryRun", "All").Param("fieldValidation", "Strict"), sent)
	}
	Expect(refused).To(Equal(verdict != nil), "on %.600s\nthe server says: %v\nand lint says: %v", encoded, verdict, report.Findings)
}
