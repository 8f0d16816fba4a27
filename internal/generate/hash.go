package generate

import (
	"crypto/md5" //nolint:gosec // reproduces other shorteners' codes, and protects nothing
	"encoding/binary"
	"hash/crc32"
	"slices"
)

// MD5 returns a target's four candidate codes under a widely copied PHP shortening routine, which
// docs/strategies.md describes.
func MD5(target string) []string {
	return md5Codes(target, "abcdefghijklmnopqrstuvwxyz012345", 0x1F)
}

// KeyedMD5 returns the four candidates of a variant of that routine, which puts a key before the target.
// Its mask ignores one bit in five, so there are only 2^24 different codes.
func KeyedMD5(key, target string) []string {
	return md5Codes(key+target, "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", 0x3D)
}

func md5Codes(text string, alphabet Alphabet, mask uint32) []string {
	digest := md5.Sum([]byte(text)) //nolint:gosec // see the import
	var codes []string
	for chunk := range slices.Chunk(digest[:], 4) {
		word := binary.BigEndian.Uint32(chunk) & (1<<30 - 1)
		var code [6]byte
		for i := range code {
			code[i] = alphabet[word&mask]
			word >>= 5
		}
		codes = append(codes, string(code[:]))
	}
	return codes
}

// CRC32 returns a target's checksum in base 62, least significant digit first.
func CRC32(target string) string {
	const alphabet Alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	digits := alphabet.digits(int64(crc32.ChecksumIEEE([]byte(target))), 1)
	slices.Reverse(digits)
	return alphabet.spell(digits)
}
