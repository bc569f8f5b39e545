package compute

import (
	"errors"
	"fmt"
)

// LimitError says that a limit was reached. Unlike other errors, a later round cannot fix it.
type LimitError struct{ message string }

func (e *LimitError) Error() string { return e.message }

// IsFinal reports whether no later round can fix the error.
func IsFinal(err error) bool {
	_, final := errors.AsType[*LimitError](err)
	return final
}

// Fault is an expression's failure, with the field in which the expression was written.
type Fault struct {
	Field string
	Err   error
}

func (f *Fault) Error() string { return fmt.Sprintf("%s: %v", f.Field, f.Err) }

func (f *Fault) Unwrap() error { return f.Err }

// ConversionError is a value that a Text printed and that does not fit its field.
type ConversionError struct{ err error }

func (e *ConversionError) Error() string { return e.err.Error() }
