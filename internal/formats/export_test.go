package formats

import (
	"encoding/csv"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/testkit"
)

func TestExportedCellsCannotRunAndImportBackUnchanged(t *testing.T) {
	formula := regexp.MustCompile(`(^|[;\t\n])\s*[=+@-]`)
	testkit.Check(t, func(t *rapid.T) {
		link := CleanLink(&v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: "docs", Name: "007"}, Spec: v1.ShortLinkSpec{
			Target:      rapid.SampledFrom([]string{"https://a.test/a,b;=c", "https://a.test/\n"}).Draw(t, "target"),
			Code:        rapid.SampledFrom([]string{"007", "-1", "@me", "url", "a.b/c"}).Draw(t, "code"),
			Description: rapid.StringOf(rapid.RuneFrom([]rune("=+-@'\";,\t\r\n\\ aé\x00\ufeff"))).Draw(t, "description"),
			Tags:        rapid.SliceOfNDistinct(rapid.StringOfN(rapid.RuneFrom([]rune("=|,[]\" aé1")), 1, 5, -1), 0, 3, rapid.ID).Draw(t, "tags"),
		}})
		if rapid.Bool().Draw(t, "follows") {
			link.Spec.Target, link.Spec.TargetRef = "", &v1.TargetRef{Kind: v1.KindIngress, Name: "app", Path: "/a,b"}
		}
		var file strings.Builder
		if err := WriteCSV(&file, []*v1.ShortLink{link}); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(file.String())).ReadAll()
		if err != nil || slices.ContainsFunc(rows[1], formula.MatchString) {
			t.Fatalf("a cell can run: %q, %v", rows, err)
		}
		c, err := read(file.String(), Options{})
		if err != nil || len(c.Entries) != 1 || !equality.Semantic.DeepEqual(CleanLink(&c.Entries[0].Link), link) {
			t.Fatalf("%q came back as %+v, %v", file.String(), c, err)
		}
	})
}

func TestEveryFieldOfASpecHasAColumn(t *testing.T) {
	for field := range reflect.TypeFor[v1.ShortLinkSpec]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !slices.Contains(exportColumns, name) {
			t.Errorf("an export would lose spec.%s", name)
		}
	}
}

func TestPinningDeclaresEveryServedCodeButNoRetiredOne(t *testing.T) {
	link := &v1.ShortLink{
		Spec:   v1.ShortLinkSpec{Aliases: []string{"hb"}, RetiredCodes: []string{"leaked"}},
		Status: v1.ShortLinkStatus{Code: "x7", Aliases: []string{"hb", "leaked", "y8"}},
	}
	if pinned, err := Pinned(link); err != nil || !slices.Equal(pinned.Spec.DeclaredCodes(), []string{"x7", "hb", "y8"}) {
		t.Errorf("got %+v, %v", pinned, err)
	}
	for n := range v1.MaxAliases {
		link.Status.Aliases = append(link.Status.Aliases, strconv.Itoa(n))
	}
	if _, err := Pinned(link); err == nil || !strings.Contains(err.Error(), "34 aliases") {
		t.Errorf("got %v, want a refusal of 34 aliases", err)
	}
}
