package printable

import (
	"bufio"
	"encoding/json"
	"io"
)

// WriteJSONLines writes each value as one line of JSON, escaped as by [JSON].
func WriteJSONLines[T any](w io.Writer, values []T) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(JSON(out))
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return out.Flush()
}
