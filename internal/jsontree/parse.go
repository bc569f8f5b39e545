package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that Parse accepts.
const MaxDepth = 1000

// ErrTooDeep is Parse's answer to nesting beyond MaxDepth.
var ErrTooDeep = errors.New("nested deeper than the limit of 1,000 levels")

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Parse checks that data is one JSON value and returns it. It keeps no reference to data.
// As in encoding/json, the last of two equal keys counts. Errors never quote the input.
func Parse(data []byte) (*Node, error) { return new(Arena).Parse(data, math.MaxInt) }

// Parse reads into an arena that is new or reset. The limit on the number of values bounds the tree's memory.
func (a *Arena) Parse(data []byte, maxValues int) (*Node, error) {
	if len(data) > math.MaxInt32 {
		return nil, errors.New("the JSON is over 2 GiB")
	}
	if err := validate(data); err != nil {
		return nil, err
	}
	text := string(bytes.TrimSpace(data))
	root := a.rootOf(text)
	if root.unsplit {
		var err error
		if a.outline, err = a.outlineOf(text, maxValues); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// MustParse is Parse and Freeze for JSON that is written in the program.
func MustParse(text string) *Node {
	n, err := Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return Freeze(n)
}

func validate(data []byte) error {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer func() {
		decoder.Reset(strings.NewReader(""))
		decoders.Put(decoder)
	}()
	// From a bytes.Buffer the decoder reads in place.
	decoder.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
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
	case len(bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n")) > 0:
		return fmt.Errorf("invalid JSON: more text after byte %d", decoder.InputOffset())
	}
	return nil
}
