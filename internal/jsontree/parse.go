package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that Parse accepts.
const MaxDepth = 1000

// ErrTooDeep is Parse's answer to nesting beyond MaxDepth.
var ErrTooDeep = errors.New("nested deeper than the limit of 1,000 levels")

// space holds the characters that JSON allows between values.
const space = " \t\r\n"

// Parse checks that data is one JSON value and returns it. It keeps no reference to data.
// As in encoding/json, the last of two equal keys counts. Errors never quote the input.
func Parse(data []byte) (*Node, error) { return new(Arena).parse(string(data), math.MaxInt) }

// Parse reads into an arena that is new or reset. The limit on the number of values bounds the tree's memory.
//
// The tree borrows data, so read no node once that has changed. Keys and scalars are copied as they
// are read, so the strings that the tree hands out are the caller's to keep.
func (a *Arena) Parse(data []byte, maxValues int) (*Node, error) {
	// Most of a request is never read, and a copy of it would be three quarters of the garbage.
	a.borrows = true
	return a.parse(unsafe.String(unsafe.SliceData(data), len(data)), maxValues)
}

func (a *Arena) parse(whole string, maxValues int) (*Node, error) {
	if len(whole) > math.MaxInt32 {
		return nil, errors.New("the JSON is over 2 GiB")
	}
	text := strings.Trim(whole, space)
	s := a.newScanner(text, maxValues)
	if s.value(0, 0) == len(text) {
		a.outline = s.outline
		return a.rootOf(text), nil
	}
	switch err := syntaxError([]byte(whole)); {
	case err != nil:
		return nil, err
	case s.tooDeep:
		return nil, ErrTooDeep
	default:
		return nil, fmt.Errorf("it is over the limit of %d JSON values", maxValues)
	}
}

// MustParse is Parse and Freeze for JSON that is written in the program.
func MustParse(text string) *Node {
	n, err := Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return Freeze(n)
}

// syntaxError says what is wrong with data, or returns nil if it is one JSON value.
func syntaxError(data []byte) error {
	// From a bytes.Buffer the decoder reads in place.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadValue()
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("the JSON is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too soon")
	case errors.As(err, &syntax) && strings.Count(string(syntax.JSONPointer), "/") >= MaxDepth:
		return ErrTooDeep
	case syntax != nil:
		return fmt.Errorf("invalid JSON at byte %d", syntax.ByteOffset)
	case err != nil:
		return err
	case len(bytes.TrimLeft(data[decoder.InputOffset():], space)) > 0:
		return fmt.Errorf("invalid JSON: more text after byte %d", decoder.InputOffset())
	}
	return nil
}
