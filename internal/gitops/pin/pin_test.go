package pin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

const head = "apiVersion: shortlink.dev/v1\nkind: ShortLink\nmetadata: {name: p}\n"

func live(namespace, name, code string, aliases ...string) v1.ShortLink {
	link := v1.ShortLink{Spec: v1.ShortLinkSpec{Target: "x:y", Domain: v1.DefaultDomain}, Status: v1.ShortLinkStatus{Code: code, Aliases: aliases}}
	link.Namespace, link.Name = namespace, name
	return link
}

func write(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func pin(t *testing.T, path string, links ...v1.ShortLink) Result {
	t.Helper()
	return pinAll(t, []string{path}, links...)
}

func pinAll(t *testing.T, paths []string, links ...v1.ShortLink) Result {
	t.Helper()
	result, err := Run(t.Context(), Options{Paths: paths, Namespace: "a", List: func(_ context.Context, namespace string) (found []v1.ShortLink, _ error) {
		for _, link := range links {
			if link.Namespace == namespace {
				found = append(found, link)
			}
		}
		return found, nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("the file holds %q (%v), want %q", got, err, want)
	}
}

// One text describes a file both before and after pinning: «a» marks what pin adds, and ‹a› what it
// removes.
func before(text string) string { return cut(text, "«", "»", "‹", "›") }
func after(text string) string  { return cut(text, "‹", "›", "«", "»") }

func cut(text, from, to, open, end string) string {
	text = regexp.MustCompile("(?s)"+from+".*?"+to).ReplaceAllString(text, "")
	return strings.NewReplacer(open, "", end, "").Replace(text)
}

func TestOnlyTheCodesAreAddedHoweverTheFileWasSaved(t *testing.T) {
	encodings := []encoding.Encoding{encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)}
	one, two := live("a", "p", "007"), live("a", "p", "007", "no")
	for name, c := range map[string]struct {
		text string
		link v1.ShortLink
	}{
		"comments":      {"# größe 🚀\n\n" + head + "spec:   # why\n«    code: \"007\"\n»    # where\n    target:   x:y  # note\n\n---\nkind: Other", one},
		"flow":          {head + "spec: { «code: \"007\", »description: ü, target: 'x:y' }", one},
		"an empty code": {head + "spec:\n  code:« \"007\"» # later\n  target: x:y\n", one},
		"a null code":   {head + "spec:\n  target: x:y\n  code: ‹null›«\"007\"»\n", one},
		"a list":        {"kind: List\nitems:\n- apiVersion: shortlink.dev/v1\n  kind: ShortLink\n  metadata: {name: p}\n  spec:\n«    code: \"007\"\n»    target: x:y\n", one},
		"a merge":       {head + "spec:\n«  code: \"007\"\n»  <<: {target: \"x:y\"}\n", one},
		"JSON":          {"{\n\t\"apiVersion\": \"shortlink.dev/v1\", \"kind\": \"ShortLink\", \"metadata\": {\"name\": \"p\"},\n\t\"spec\": {\n«\t\t\"code\": \"007\",\n»\t\t\"target\": \"x:y\"\n\t}\n}\n", one},
		"escaped emoji": {`{"apiVersion":"shortlink.dev/v1","kind":"ShortLink","metadata":{"name":"p"},"x":"\ud83d\ude80\\ud83d","spec":{«"code": "007", »"target":"x:y"}}`, one},
		"escaped slash": {`{"apiVersion":"shortlink.dev\/v1","kind":"ShortLink","metadata":{"name":"p"},"x\/":"\\/\\\/","spec":{«"code": "007", »"target":"x:\/y"}}`, one},
		"two codes":     {head + "spec:\n«  code: \"007\"\n  aliases: [\"no\"]\n»  target: x:y\n", two},
		"block aliases": {head + "spec:\n  code: \"007\"\n  aliases:\n«    - \"no\"\n»    - b\n  target: x:y\n", two},
		"flow aliases":  {head + "spec:\n  code: \"007\"\n  aliases: [«\"no\", »b]\n  target: x:y\n", two},
	} {
		for i, saved := range encodings {
			for _, end := range []string{"\n", "\r\n"} {
				t.Run(fmt.Sprintf("%s %d %q", name, i, end), func(t *testing.T) {
					save := func(text string) string {
						encoded, err := saved.NewEncoder().String(strings.ReplaceAll(text, "\n", end))
						if err != nil {
							t.Fatal(err)
						}
						return encoded
					}
					root := write(t, map[string]string{"l.yaml": save(before(c.text))})
					for _, changes := range []int{1, 0} {
						if result := pin(t, root, c.link); len(result.Changes) != changes || result.Problems != nil {
							t.Errorf("got %v and %v, want %d changes", result.Changes, result.Problems, changes)
						}
						expectFile(t, filepath.Join(root, "l.yaml"), save(after(c.text)))
					}
				})
			}
		}
	}
}

const unpinned = head + "spec:\n«  code: \"007\"\n»  target: x:y\n"

func TestABaseIsPinnedUnderTheNamesOfItsOverlay(t *testing.T) {
	for _, path := range []string{".", "overlay", "overlay/kustomization.yaml"} {
		root := write(t, map[string]string{
			"base/l.yaml":                before(unpinned),
			"base/kustomization.yaml":    "namespace: b\nnamePrefix: b-\nnameSuffix: -b\nresources: [l.yaml]",
			"part/kustomization.yaml":    "kind: Component\nnameSuffix: -c",
			"overlay/kustomization.yaml": "namespace: o\nnamePrefix: o-\nresources: [../base]\ncomponents: [../part]\npatches: [{target: {kind: Deployment}, patch: '[]'}]",
		})
		pinAll(t, []string{filepath.Join(root, path), filepath.Join(root, "base")}, live("a", "p", "wrong"), live("b", "b-p-b", "wrong"), live("o", "o-b-p-b-c", "007"))
		expectFile(t, filepath.Join(root, "base/l.yaml"), after(unpinned))
	}
}

func TestOnlyFilesWithinThePathsAreChanged(t *testing.T) {
	for _, path := range []string{"prod", "prod/kustomization.yaml"} {
		own := strings.Replace(unpinned, "name: p", "name: q", 1)
		root := write(t, map[string]string{
			"prod-base/l.yaml":             before(unpinned),
			"prod-base/kustomization.yaml": "resources: [l.yaml]",
			"prod/own/l.yaml":              before(own),
			"prod/kustomization.yaml":      "resources: [../prod-base, own/l.yaml]",
		})
		result := pin(t, filepath.Join(root, path), live("a", "p", "008"), live("a", "q", "007"))
		if len(result.Problems) != 1 || !strings.Contains(fmt.Sprint(result.Problems), "outside the given paths") {
			t.Errorf("%s gives %v, want the base refused", path, result.Problems)
		}
		expectFile(t, filepath.Join(root, "prod-base/l.yaml"), before(unpinned))
		expectFile(t, filepath.Join(root, "prod/own/l.yaml"), after(own))
	}
}

func TestALinkWithACodeThatIsNotFoundGetsAWarning(t *testing.T) {
	moved := live("a", "p", "007", "generated")
	moved.Spec.Domain = "other"
	for want, link := range map[string]v1.ShortLink{"is not in the cluster": live("b", "p", "007", "generated"), `in domain "other"`: moved} {
		result := pin(t, write(t, map[string]string{"l.yaml": after(unpinned)}), link)
		if result.Unchecked != 1 || result.Problems != nil || !strings.Contains(fmt.Sprint(result.Warnings), want) {
			t.Errorf("got %+v, want the warning %q", result, want)
		}
	}
}

func TestAnUnlistedFileUnderAKustomizationIsLeftOut(t *testing.T) {
	for _, name := range []string{"k/l.yaml", "k/drafts/old/l.yaml"} {
		root := write(t, map[string]string{name: before(unpinned), "k/kustomization.yaml": "namespace: b\nresources: []"})
		if result := pin(t, root, live("a", "p", "007")); result.Links != 0 || !strings.Contains(fmt.Sprint(result.Warnings), "not among the resources") {
			t.Errorf("%s gives %+v, want it left out with a note", name, result)
		}
	}
}

func TestAFileNamedByItselfFollowsTheKustomizationThatListsIt(t *testing.T) {
	path := filepath.Join(write(t, map[string]string{"l.yaml": before(unpinned), "kustomization.yaml": "namespace: b\nresources: [l.yaml]"}), "l.yaml")
	pin(t, path, live("a", "p", "wrong"), live("b", "p", "007"))
	expectFile(t, path, after(unpinned))
}

func TestWhatCannotBePinnedIsNamedAndLeftWhole(t *testing.T) {
	plain := before(unpinned)
	for want, files := range map[string]map[string]string{
		"is not in the cluster":   {"b/l.yaml": strings.Replace(plain, "name: p", "name: q", 1)},
		"has not granted":         {"b/l.yaml": strings.Replace(plain, "name: p", "name: waiting", 1)},
		`in domain "default"`:     {"b/l.yaml": plain + "  domain: other\n"},
		"aliases or retired":      {"b/l.yaml": plain + "  retiredCodes: ['007']\n"},
		"is not valid YAML":       {"b/l.yaml": plain + "---\na: b\n---\n{"},
		"YAML anchor":             {"b/l.yaml": head + "spec: &s\n  target: x:y\n"},
		"cannot be edited safely": {"b/l.yaml": plain + "  code: |\n"},
		"may change links":        {"b/l.yaml": plain, "b/kustomization.yaml": "resources: [l.yaml]\npatches: [{target: {kind: Short.*}, patch: '[]'}]"},
		"includes itself":         {"b/l.yaml": plain, "b/kustomization.yaml": "resources: [l.yaml, .]"},
		"with other codes": {"b/l.yaml": plain, "b/kustomization.yaml": "resources: [l.yaml]",
			"one/kustomization.yaml": "resources: [../b]", "two/kustomization.yaml": "namespace: b\nresources: [../b]"},
	} {
		root := write(t, files)
		result := pin(t, root, live("a", "p", "007"), live("b", "p", "008"), live("a", "waiting", ""))
		if len(result.Changes) > 0 || !strings.Contains(fmt.Sprint(result.Problems), want) {
			t.Errorf("got %v and %v, want %q", result.Changes, result.Problems, want)
		}
		expectFile(t, filepath.Join(root, "b/l.yaml"), files["b/l.yaml"])
	}
}

func TestAnEditMadeMeanwhileIsKept(t *testing.T) {
	root := write(t, map[string]string{"l.yaml": before(unpinned)})
	path := filepath.Join(root, "l.yaml")
	result, err := Run(t.Context(), Options{Paths: []string{path}, Namespace: "a", List: func(context.Context, string) ([]v1.ShortLink, error) {
		return []v1.ShortLink{live("a", "p", "007")}, os.WriteFile(path, []byte("# edited"), 0o640)
	}})
	if err != nil || !strings.Contains(fmt.Sprint(result.Problems), "has changed since it was read") {
		t.Errorf("got %v, %v", result.Problems, err)
	}
	expectFile(t, path, "# edited")
	if entries, err := os.ReadDir(root); err != nil || len(entries) != 1 {
		t.Errorf("the directory holds %v (%v), want the one file", entries, err)
	}
}
