package formats

// Dub is Dub's CSV export.
const Dub Format = "dub"

type dubReader struct{}

func (dubReader) format() Format { return Dub }

func (dubReader) recognizes(f *file) bool {
	return f.hasColumns("shortlink", "destinationurl")
}

func (r dubReader) read(f *file, b *builder) error {
	return b.readTable(f, r)
}

func (dubReader) dialect() tableDialect { return tableDialect{} }
