package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Confirm asks a question on progress, and returns an error unless the answer is yes.
func Confirm(ctx context.Context, in io.Reader, progress io.Writer, question string) error {
	fmt.Fprintf(progress, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() { // a read cannot be canceled, so it runs on its own and Ctrl-C still works
		line, _ := bufio.NewReader(io.LimitReader(in, 64)).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	fmt.Fprintln(progress)
	return errors.New("not confirmed, so nothing was changed: answer y, or give --yes")
}
