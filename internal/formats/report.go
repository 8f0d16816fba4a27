package formats

import (
	"encoding/csv"
	"io"
)

// WriteReport writes rows that are no catalog as CSV, with cells guarded as an export's are.
func WriteReport(out io.Writer, rows [][]string) error {
	guarded := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			guarded[i] = append(guarded[i], guardCell(cell))
		}
	}
	return csv.NewWriter(out).WriteAll(guarded)
}
