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

// expectLintToAgree checks that lint accepts an object exactly when the API server does. It is called for
// every object that this suite tries to create. Lint uses the server's own validation, so this guards the
// steps around it: reading YAML, the order of the checks, and which errors are reported.
func (k kind) expectLintToAgree(ctx context.Context, o object, serverErr error) {
	GinkgoHelper()
	if serverErr != nil && !apierrors.IsInvalid(serverErr) && !apierrors.IsBadRequest(serverErr) {
		return // the request failed for a reason other than the object's content
	}
	encoded, err := json.Marshal(o)
	Expect(err).NotTo(HaveOccurred())
	report, err := lint.Run(ctx, []string{manifest.Stdin}, bytes.NewReader(encoded), "default", nil)
	Expect(err).NotTo(HaveOccurred())
	refused := slices.ContainsFunc(report.Findings, func(f lint.Finding) bool {
		return f.Reason == lint.ReasonSchema || f.Reason == lint.ReasonUnreadable
	})
	if refused != (serverErr != nil) {
		// Lint predicts the result of kubectl apply, which sends 1.0 as 1 and asks the server to refuse
		// unknown fields. This suite's requests do neither, so ask the server again as kubectl would.
		var sent object
		Expect(utiljson.Unmarshal(encoded, &sent)).To(Succeed())
		request := server.Post().AbsPath(k.url()).SetHeader("Content-Type", "application/json")
		_, serverErr = send(ctx, request.Param("dryRun", "All").Param("fieldValidation", "Strict"), sent)
	}
	Expect(refused).To(Equal(serverErr != nil), "on %.600s\nthe server says: %v\nand lint says: %v", encoded, serverErr, report.Findings)
}
