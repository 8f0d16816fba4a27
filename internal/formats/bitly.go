package formats

// Bitly is Bitly's CSV export, in its present or its older layout.
const Bitly Format = "bitly"

type bitlyReader struct{}

func (bitlyReader) format() Format { return Bitly }

func (bitlyReader) recognizes(f *file) bool {
	return f.hasColumns("bitlink") || f.hasColumns("link", "customlink")
}

func (r bitlyReader) read(f *file, b *builder) error {
	return b.readTable(f, r)
}

func (bitlyReader) dialect() tableDialect {
	return tableDialect{columns: map[string]string{
		"link": "shortURL", "bitlink": "shortURL", "customlink": "customURL", "custombitlink": "customURL", "status": "state",
	}}
}
