package manifests_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

var _ = Describe("The chart's GeoIP database", func() {
	const redirector = "Deployment/shortlink-redirector"
	writable := corev1.VolumeMount{Name: "geoip", MountPath: "/var/lib/geoip"}

	// documented renders one of the examples of docs/install.md, and checks what they have in common.
	documented := func(ctx context.Context, key string, flags ...string) corev1.PodSpec {
		GinkgoHelper()
		block := regexp.MustCompile("```yaml\n(redirector:[^`]*\n    " + key + ":[^`]*)```").FindStringSubmatch(read("docs/install.md"))
		Expect(block).NotTo(BeNil(), "docs/install.md has an example of redirector.geoip.%s", key)
		values := filepath.Join(GinkgoT().TempDir(), "values.yaml")
		Expect(os.WriteFile(values, []byte(block[1]), 0o600)).To(Succeed())
		objects := templated(append(flags, url, "--values="+values)...)(ctx)
		Expect(tryApply(ctx, objects[redirector])).To(Succeed())
		Expect(objects["Deployment/shortlink-controller"].MarshalJSON()).NotTo(ContainSubstring("geoip"))

		pod := as[appsv1.Deployment](objects, redirector).Spec.Template.Spec
		Expect(pod.Containers[0].Args).To(ContainElement("--geoip-database=/var/lib/geoip/GeoLite2-Country.mmdb"))
		Expect(pod.Containers[0].VolumeMounts).To(ContainElement(corev1.VolumeMount{Name: "geoip", MountPath: "/var/lib/geoip", ReadOnly: true}))
		return pod
	}

	It("can be on an existing claim, as the pod's only volume", func(ctx context.Context) {
		pod := documented(ctx, "volume", "--set=redirector.snapshot=false")
		Expect(pod.Volumes).To(ConsistOf(And(HaveField("Name", "geoip"), HaveField("PersistentVolumeClaim.ClaimName", "geoip"))))
		Expect(pod.Containers).To(HaveLen(1))
	})

	It("can be written to an emptyDir by an updater", func(ctx context.Context) {
		pod := documented(ctx, "updater")
		Expect(pod.Volumes).To(ContainElement(And(HaveField("Name", "geoip"), HaveField("EmptyDir", Not(BeNil())))))
		Expect(pod.Containers).To(HaveLen(2))
		Expect(pod.Containers[1].VolumeMounts).To(ConsistOf(writable))
		Expect(pod.Containers[1].Env).To(ContainElement(corev1.EnvVar{Name: "GEOIPUPDATE_DB_DIR", Value: writable.MountPath}))
	})

	It("is off by default, and after an upgrade that reuses the values of a chart without it", func(ctx context.Context) {
		for _, flags := range [][]string{{url}, {url, "--set=redirector.geoip=null"}} {
			Expect(templated(flags...)(ctx)[redirector].MarshalJSON()).NotTo(ContainSubstring("geoip"))
		}
	})
})
