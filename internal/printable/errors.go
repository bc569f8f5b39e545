package printable

import (
	"errors"
	"strings"
)

// Listing is an error of several lines, such as a heading and a diff.
type Listing []string

func (l Listing) Error() string { return strings.Join(l, "\n") }

// Message returns an error's text with each line escaped as by Line. The only line breaks that remain
// are the program's own: those of errors.Join and of a Listing, however deeply they are wrapped.
func Message(err error) string {
	text := err.Error()
	var lines []string
	switch err := err.(type) { //nolint:errorlint // This walks the chain one link at a time.
	case Listing:
		for _, line := range err {
			lines = append(lines, Line(line))
		}
		return strings.Join(lines, "\n")
	case interface{ Unwrap() []error }:
		// fmt.Errorf can wrap several errors too, so the text has to show that they were joined.
		if parts := err.Unwrap(); len(parts) > 0 && errors.Join(parts...).Error() == text {
			for _, part := range parts {
				lines = append(lines, Message(part))
			}
			return strings.Join(lines, "\n")
		}
	}
	if cause := errors.Unwrap(err); cause != nil {
		if before, after, found := strings.Cut(text, cause.Error()); found {
			return Line(before) + Message(cause) + Line(after)
		}
	}
	return Line(text)
}
