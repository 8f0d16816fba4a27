package cli

import (
	"bufio"
	"encoding/json"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PrintManifests writes objects as kubectl does: as one List if format is "json", and otherwise as
// a stream of YAML documents.
func PrintManifests[T client.Object](out io.Writer, format string, objects []T) error {
	if format == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(struct {
			metav1.TypeMeta
			Items []T `json:"items"`
		}{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, append([]T{}, objects...)})
	}
	buffered := bufio.NewWriter(out)
	var printer printers.YAMLPrinter
	for _, object := range objects {
		if err := printer.PrintObj(object, buffered); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
