apiVersion: v1
kind: Namespace
metadata: {name: team}
---
apiVersion: v1
kind: Namespace
metadata: {name: other}
---
apiVersion: v1
kind: Namespace
metadata: {name: scratch}
---
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: default}
spec:
  url: https://go.example.test
  extraHosts: [short.example.test]
  sharedPrefixes: [d]
  allowedTargetHosts: [example.com, go.example.test]
  infoPages: Statistics
---
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: sequential}
spec:
  url: https://sequential.example.test
  codes: {strategy: Sequential}
---
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: random}
spec:
  url: https://random.example.test
  codes: {strategy: Random}
---
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: md5}
spec:
  url: https://md5.example.test
  codes: {strategy: MD5}
---
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: keyed}
spec:
  url: https://keyed.example.test
  codes: {strategy: KeyedMD5, hashKey: salt}
---
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: crc32}
spec:
  url: https://crc32.example.test
  codes: {strategy: CRC32}
---
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: none}
spec:
  url: https://none.example.test
  codes: {strategy: None}
  infoPages: Disabled
---
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: anycase}
spec:
  url: https://anycase.example.test/s
  codeMatching: IgnoreCase
  rootTarget: https://example.com/home
  notFoundTarget: https://example.com/search?q={path}
---
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: closed}
spec:
  url: https://closed.example.test
  namespaceSelector: {matchLabels: {links: allowed}}
---
# The claims of this domain are deleted in every stage, so only the counters know which numbers were issued.
apiVersion: shortlink.dev/v1
kind: LinkDomain
metadata: {name: scratch}
spec:
  url: https://scratch.example.test
  codes: {strategy: Sequential}
