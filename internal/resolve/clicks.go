package resolve

import "slices"

// CountedCodes returns the codes whose clicks are shown as a link's: those in its status, and
// those that it has retired. A link can retire any code, and its status can be stale or forged,
// so a code is left out if its claim names another link of the domain.
func CountedCodes(catalog Catalog, link Link) []string {
	belongsToAnother := func(code string) bool {
		claim, found := catalog.Claim(link.Domain, Spell(code))
		if !found || claim.Holder == link.ID {
			return false
		}
		holder, found := catalog.Link(claim.Holder)
		return found && holder.Domain == link.Domain
	}
	return slices.DeleteFunc(slices.Concat(link.Granted, link.Retired), belongsToAnother)
}

// FormerCodes returns those of a link's counted codes that were transferred to its namespace, by the
// namespaces that had them before. Their clicks there are the link's too.
func FormerCodes(catalog Catalog, link Link, counted []string) map[string][]string {
	former := map[string][]string{}
	for _, code := range counted {
		// Any link can retire any code, and must not see a stranger's clicks by that.
		if claim, found := catalog.Claim(link.Domain, Spell(code)); found && claim.Holder.Namespace == link.ID.Namespace {
			for _, namespace := range claim.FormerNamespaces {
				former[namespace] = append(former[namespace], code)
			}
		}
	}
	return former
}
