package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	utf "golang.org/x/text/encoding/unicode"
)

var (
	lineEnds      = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	manifestStart = regexp.MustCompile(`(?m)^apiVersion:`)
)

// readText returns a file as UTF-8, with no byte order mark and with Unix line ends.
func readText(file io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot be read: %w", err)
	case len(data) > MaxBytes:
		return "", fmt.Errorf("is larger than %d MiB: split it", MaxBytes>>20)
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
	for number, line := range lines(text) {
		// Which old code page it is cannot be told, and a wrong guess would change codes.
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("is neither UTF-8 nor UTF-16, as line %d shows: save it as UTF-8", number)
		}
		if strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("has a NUL character on line %d: remove it, or save the file as UTF-8", number)
		}
	}
	return strings.TrimSuffix(text, "\x1a"), nil // DOS ends a file so
}

// utf16Order tells UTF-16 by its mark, or else by the zero half of its first character.
func utf16Order(data []byte) (order utf.Endianness, found bool) {
	switch {
	case len(data) < 2:
		return order, false
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return utf.LittleEndian, true
	}
	return utf.BigEndian, data[0] == 0xfe && data[1] == 0xff || data[0] == 0 && data[1] != 0
}

// lines yields the lines that are not blank, untrimmed, with their numbers.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.SplitSeq(text, "\n") {
			if number++; trim(line) != "" && !yield(number, line) {
				return
			}
		}
	}
}

// statements yields the lines that are neither blank nor comments, trimmed.
func statements(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number, line := range lines(text) {
			if line = trim(line); line[0] != '#' && !yield(number, line) {
				return
			}
		}
	}
}

// trim removes padding, including the invisible kinds that pasting leaves.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}
