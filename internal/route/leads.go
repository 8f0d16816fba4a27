package route

import "github.com/shortlink-operator/shortlink/internal/target"

// Asked returns, decoded, the path that a visitor who is sent to url asks of
// this domain, and whether url leads to this domain at all.
func (d *Domain) Asked(url *target.URL) (path string, own bool) { return d.ownPath(url) }
