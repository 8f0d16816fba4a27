// Package plaintext decodes a file that is to be imported, and splits it into numbered lines.
package plaintext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	utf "golang.org/x/text/encoding/unicode"
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Read returns the content of a file as UTF-8, with Unix line ends and no byte order mark. Its
// errors are worded to follow the name of the file.
func Read(file io.Reader, maxBytes int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(file, int64(maxBytes)+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot be read: %w", err)
	case len(data) > maxBytes:
		return "", fmt.Errorf("is larger than %d MiB: split it", maxBytes>>20)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")), bytes.HasPrefix(data, []byte("\x1f\x8b")):
		return "", errors.New("is a workbook or an archive: save the sheet as CSV UTF-8, or unpack it")
	}
	if order, found := utf16Order(data); found {
		if len(data)%2 != 0 {
			return "", errors.New("is UTF-16 that ends in half a character: save it again")
		}
		if data, err = utf.UTF16(order, utf.UseBOM).NewDecoder().Bytes(data); err != nil {
			return "", fmt.Errorf("is not valid UTF-16: %w: save it as UTF-8", err)
		}
	}
	text := lineEnds.Replace(strings.TrimLeft(string(data), "\ufeff"))
	for number, line := range Lines(text) {
		// Text in a legacy code page does not say which one it is in, and a wrong guess would change codes.
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("is neither UTF-8 nor UTF-16, as line %d shows: save it as UTF-8", number)
		}
		if strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("has a NUL character on line %d: remove it, or save the file as UTF-8", number)
		}
	}
	return strings.TrimSuffix(text, "\x1a"), nil // the end-of-file mark of DOS
}

// utf16Order detects UTF-16 and its byte order, from the byte order mark or else from the zero byte
// in the first character.
func utf16Order(data []byte) (order utf.Endianness, found bool) {
	switch {
	case len(data) < 2:
		return order, false
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return utf.LittleEndian, true
	}
	return utf.BigEndian, data[0] == 0xfe && data[1] == 0xff || data[0] == 0 && data[1] != 0
}

// Lines yields each line that is not blank, untrimmed, with its number. The first line is number 1.
func Lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.SplitSeq(text, "\n") {
			if number++; Trim(line) != "" && !yield(number, line) {
				return
			}
		}
	}
}

// ContentLines yields each line that is neither blank nor a # comment, trimmed, with its number.
func ContentLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number, line := range Lines(text) {
			if line = Trim(line); line[0] != '#' && !yield(number, line) {
				return
			}
		}
	}
}

// Trim removes white space from both ends of text, along with the byte order marks and zero-width
// spaces that copying and pasting can leave there.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}
