package schema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// maxQuantityLength and the exponent's two digits are far beyond any real
// quantity. Without them, resource.ParseQuantity can be made to run for minutes.
const maxQuantityLength = 64

var (
	quantitySyntax = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*\d{1,2})?$`)
	numberSyntax   = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)
)

// Convert turns computed text into a valid value of the schema's type. Where
// the schema says nothing, it stays a string unless it is plainly a JSON number,
// true or false. The error does not repeat the text, which may be a secret.
func (s *Schema) Convert(text string) (*jsontree.Node, error) {
	if s == nil || s.Type == Any {
		return plainValue(text), nil
	}
	value := jsontree.NewString(text)
	switch trimmed := strings.TrimSpace(text); s.Type {
	case Object, Array:
		return nil, fmt.Errorf("must be %s, but a computed value is one scalar; use templateText to compute structure", s.Type)
	case Integer, Number, Boolean:
		value = plainValue(trimmed)
		if !s.fits(value) {
			return nil, fmt.Errorf("must be %s", s.Type)
		}
	case IntOrString:
		if n, err := strconv.ParseInt(trimmed, 10, 64); err == nil {
			value = jsontree.NewInt(n)
		}
	case Quantity:
		value = jsontree.NewString(trimmed)
	}
	if problem := s.scalarProblem(value); problem != "" {
		return nil, errors.New(problem)
	}
	return value, nil
}

func plainValue(text string) *jsontree.Node {
	if text == "true" || text == "false" {
		return jsontree.NewBool(text == "true")
	}
	if numberSyntax.MatchString(text) {
		// The API server cannot read a number beyond float64, such as the hash 12e4567.
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return jsontree.MustParse(text)
		}
	}
	return jsontree.NewString(text)
}

func isScalar(value *jsontree.Node) bool {
	kind := value.Kind()
	return kind == jsontree.String || kind == jsontree.Number || kind == jsontree.Bool
}

// fits reports whether the value has a JSON type that the schema takes.
func (s *Schema) fits(value *jsontree.Node) bool {
	switch kind := value.Kind(); s.Type {
	case Object:
		return kind == jsontree.Object
	case Array:
		return kind == jsontree.Array
	case String:
		return kind == jsontree.String
	case Integer, Number:
		return kind == jsontree.Number
	case Boolean:
		return kind == jsontree.Bool
	case IntOrString, Quantity:
		return kind == jsontree.String || kind == jsontree.Number
	}
	return true
}

// scalarProblem says what is wrong with a scalar that fits, without repeating it.
func (s *Schema) scalarProblem(value *jsontree.Node) string {
	text := value.Text()
	// To Go's decoder an empty string is a field left out.
	if len(s.Enum) > 0 && !slices.Contains(s.Enum, text) && (text != "" || s.fromCRD) {
		return "must be one of: " + strings.Join(s.Enum, ", ")
	}
	if s.Type == Quantity && (len(text) > maxQuantityLength || !quantitySyntax.MatchString(text)) {
		return "must be " + Quantity.String()
	}
	switch value.Kind() {
	case jsontree.Number:
		return s.numberProblem(text)
	case jsontree.String:
		if problem := s.formatProblem(text); problem != "" {
			return problem
		}
		return s.limits.textProblem(text)
	}
	return ""
}

func (s *Schema) numberProblem(text string) string {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return "is too large for a 64-bit number"
	}
	if s.Type == Integer || s.Type == IntOrString || s.Type == Quantity && s.fromCRD {
		bits, least, most := 64, int64(math.MinInt64), int64(math.MaxInt64)
		if s.format == "int32" {
			bits, least, most = 32, math.MinInt32, math.MaxInt32
		}
		switch _, err := strconv.ParseInt(text, 10, bits); {
		case errors.Is(err, strconv.ErrRange):
			return fmt.Sprintf("must be an integer from %d to %d (int%d)", least, most, bits)
		case err != nil && s.Type == Quantity:
			return "must be an integer or a string in this kind; put it in quotes"
		case err != nil:
			return "must be " + s.Type.String() + ", with no fraction or exponent"
		}
	}
	return s.limits.numberProblem(n)
}

func (s *Schema) formatProblem(text string) string {
	switch s.format {
	case "byte":
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			return "must be base64; encode it"
		}
	case "date-time":
		if s.fromCRD {
			text = strings.ToUpper(text)
		}
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return "must be a time such as 2030-01-31T12:00:00Z"
		}
	case "micro-time":
		if _, err := time.Parse("2006-01-02T15:04:05.000000Z07:00", text); err != nil {
			return "must be a time with microseconds, such as 2030-01-31T12:00:00.000000Z"
		}
	case "go-duration":
		if _, err := time.ParseDuration(text); err != nil {
			return "must be a duration such as 90s or 1h30m"
		}
	}
	return ""
}
