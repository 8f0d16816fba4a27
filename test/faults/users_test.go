package faults_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// user edits the links of one namespace. It only touches its newest few links, and asks for the newest few
// codes of any user, so that conflicts stay frequent however many codes exist.
type user struct {
	*world
	namespace string
	rng       *rand.Rand
	// names holds the names of the user's newest links, including deleted ones.
	names  []string
	serial int
}

// edit makes one change to a link, which it is given in its current state. If the link has been deleted,
// only its name and a domain are set.
type edit func(context.Context, *user, *v1.ShortLink) error

var edits = map[string]edit{
	"link created": func(ctx context.Context, u *user, _ *v1.ShortLink) error {
		return u.create(ctx, u.newName(), u.newSpec())
	},
	"link deleted":  func(ctx context.Context, u *user, link *v1.ShortLink) error { return u.client.Delete(ctx, link) },
	"link renamed":  rename,
	"link remade":   remake,
	"codes swapped": swap,
	"status forged": forge,
	"target edited": change(func(*user, *v1.ShortLink) {}),
	"link moved":    change(func(u *user, link *v1.ShortLink) { link.Spec.Domain = pick(u.rng, domains) }),
	"code declared": change(func(u *user, link *v1.ShortLink) { link.Spec.Code = u.contested(link.Spec.Domain) }),
	"alias added": change(func(u *user, link *v1.ShortLink) {
		link.Spec.Aliases = append(link.Spec.Aliases, u.contested(link.Spec.Domain))
	}),
	"codes dropped": change(func(_ *user, link *v1.ShortLink) {
		link.Spec.Code, link.Spec.Aliases, link.Spec.RetiredCodes = "", nil, nil
	}),
	"code retired": change(func(u *user, link *v1.ShortLink) {
		link.Spec.RetiredCodes = []string{pick(u.rng, append(link.Status.Codes(), u.contested(link.Spec.Domain)))}
	}),
}

var editMix = slices.Concat(slices.Sorted(maps.Keys(edits)), slices.Repeat([]string{"link created"}, 6), []string{"alias added", "link deleted"})

func (u *user) act(ctx context.Context) {
	if u.history.backlog() > 100 {
		return // the controllers are down, so more edits would only pile up
	}
	name := pick(u.rng, editMix)
	link := u.anyLink(ctx)
	err := edits[name](ctx, u, link)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsInvalid(err) {
		return // the link was deleted or changed meanwhile, or the edit repeated an alias
	}
	Expect(err).NotTo(HaveOccurred())
	u.trace.count(name)
}

func (u *user) anyLink(ctx context.Context) *v1.ShortLink {
	if len(u.names) == 0 {
		u.newName()
	}
	link := &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: u.namespace, Name: pick(u.rng, u.names)}}
	link.Spec.Domain = pick(u.rng, domains)
	Expect(client.IgnoreNotFound(u.client.Get(ctx, client.ObjectKeyFromObject(link), link))).To(Succeed())
	return link
}

// newName returns a new link name. Every namespace uses the same names, so that mixing up two namespaces
// would show.
func (u *user) newName() string {
	u.serial++
	name := fmt.Sprint("link-", u.serial)
	u.names = append(u.names[max(0, len(u.names)-11):], name)
	return name
}

func (u *user) newSpec() v1.ShortLinkSpec {
	spec := v1.ShortLinkSpec{Domain: pick(u.rng, domains)}
	if u.rng.IntN(3) == 0 {
		spec.Code = u.contested(spec.Domain)
	}
	for i := range pick(u.rng, []int{0, 0, 1, 3, 24, 30}) {
		spec.Aliases = append(spec.Aliases, fmt.Sprint(u.namespace, "-", u.serial, "-", i))
	}
	return spec
}

// contested returns a code that another link has, or may soon want.
func (u *user) contested(domain string) string {
	c := fmt.Sprint("c", u.serial/8+u.rng.IntN(2))
	if recent := u.history.recentCodes(domain, ""); len(recent) > 0 && u.rng.IntN(4) == 0 {
		c = pick(u.rng, recent)
	} else if own := u.history.recentCodes(domain, u.namespace); len(own) > 0 && u.rng.IntN(3) > 0 {
		c = pick(u.rng, own)
	}
	switch nested := strings.Contains(c, "/"); u.rng.IntN(12) {
	case 0:
		return strings.ToUpper(c[:1]) + c[1:]
	case 1:
		if !nested {
			return c + "/x"
		}
	case 2:
		if !nested {
			return sharedPrefix + "/" + c
		}
	}
	return c
}

// targetOf returns a target that holds the link's namespace and name, so that a visitor can tell which
// link answered.
func targetOf(link v1.LinkReference, version uint32) string {
	return fmt.Sprintf("https://example.com/%s/%s/%d", link.Namespace, link.Name, version)
}

func (u *user) create(ctx context.Context, name string, spec v1.ShortLinkSpec) error {
	spec.Target = targetOf(v1.LinkReference{Namespace: u.namespace, Name: name}, u.rng.Uint32())
	return u.client.Create(ctx, &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: u.namespace, Name: name}, Spec: spec})
}

// change returns an edit that applies mutate to the spec, and also gives the link a new target.
func change(mutate func(*user, *v1.ShortLink)) edit {
	return func(ctx context.Context, u *user, link *v1.ShortLink) error {
		patch := client.MergeFrom(link.DeepCopy())
		mutate(u, link)
		link.Spec.Target = targetOf(idOf(link), u.rng.Uint32())
		return u.client.Patch(ctx, link, patch)
	}
}

// rename renames a link as a GitOps tool would. It creates a new link that declares the old one's code,
// and then deletes the old one.
func rename(ctx context.Context, u *user, link *v1.ShortLink) error {
	spec := link.Spec
	spec.Code = link.Status.Code
	if err := u.create(ctx, u.newName(), spec); err != nil {
		return err
	}
	return u.client.Delete(ctx, link)
}

func remake(ctx context.Context, u *user, link *v1.ShortLink) error {
	Expect(client.IgnoreNotFound(u.client.Delete(ctx, link))).To(Succeed())
	return u.create(ctx, link.Name, link.Spec)
}

func swap(ctx context.Context, u *user, link *v1.ShortLink) error {
	other := u.anyLink(ctx)
	mine, theirs, domain := link.Status.Code, other.Status.Code, link.Spec.Domain
	if err := change(func(*user, *v1.ShortLink) { link.Spec.Code = theirs })(ctx, u, link); err != nil {
		return err
	}
	return change(func(*user, *v1.ShortLink) { other.Spec.Code, other.Spec.Domain = mine, domain })(ctx, u, other)
}

// forge writes a status that lists other links' codes, including that of an untouched link.
func forge(ctx context.Context, u *user, link *v1.ShortLink) error {
	patch := client.MergeFrom(link.DeepCopy())
	link.Status.Code = u.contested(link.Spec.Domain)
	link.Status.Aliases = []string{untouchedLink(0).Spec.Code, u.contested(link.Spec.Domain)}
	link.Status.URL = forgedURL + fmt.Sprint(u.rng.Uint64())
	return u.client.Status().Patch(ctx, link, patch)
}
