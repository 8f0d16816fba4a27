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
