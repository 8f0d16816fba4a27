package formats

// CSV is a spreadsheet with the usual column names, such as the one that WriteCSV writes.
const CSV Format = "csv"

type csvReader struct{}

func (csvReader) format() Format { return CSV }

// recognizes is always false, so that the tools with tables of their own are tried first. A table
// that none of them recognizes is then read as CSV: see recognize.
func (csvReader) recognizes(*file) bool {
	return false
}

func (r csvReader) read(f *file, b *builder) error {
	return b.readTable(f, r)
}

func (csvReader) dialect() tableDialect { return tableDialect{} }
