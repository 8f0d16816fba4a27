package v1

// MaxAliases is the most entries that spec.aliases may have. The CRD has the same limit. Commands
// that write manifests check it themselves, because no API server sees their output.
const MaxAliases = 32
