package schema

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf8"
)

// limits are a CRD's bounds on a scalar.
type limits struct {
	minimum, maximum                   *float64
	exclusiveMinimum, exclusiveMaximum bool
	minLength, maxLength               int
	pattern                            func() (*regexp.Regexp, error) // compiled on first use
}

func limitsOf(o *openAPI) *limits {
	l := &limits{
		minimum: o.Minimum, maximum: o.Maximum, exclusiveMinimum: o.ExclusiveMinimum, exclusiveMaximum: o.ExclusiveMaximum,
		minLength: o.MinLength, maxLength: o.MaxLength,
	}
	if pattern := o.Pattern; pattern != "" {
		l.pattern = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(pattern) })
	} else if l.minimum == nil && l.maximum == nil && l.minLength == 0 && l.maxLength == 0 {
		return nil
	}
	return l
}

func (l *limits) numberProblem(n float64) string {
	switch {
	case l == nil:
		return ""
	case l.minimum != nil && l.exclusiveMinimum && n <= *l.minimum:
		return "must be more than " + decimal(*l.minimum)
	case l.minimum != nil && n < *l.minimum:
		return "must be at least " + decimal(*l.minimum)
	case l.maximum != nil && l.exclusiveMaximum && n >= *l.maximum:
		return "must be less than " + decimal(*l.maximum)
	case l.maximum != nil && n > *l.maximum:
		return "must be at most " + decimal(*l.maximum)
	}
	return ""
}

func (l *limits) textProblem(text string) string {
	if l == nil {
		return ""
	}
	switch length := utf8.RuneCountInString(text); {
	case length < l.minLength:
		return fmt.Sprintf("must have a length of at least %d", l.minLength)
	case l.maxLength > 0 && length > l.maxLength:
		return fmt.Sprintf("must have a length of at most %d", l.maxLength)
	}
	if l.pattern != nil {
		// A pattern that does not compile is the CRD's fault, and the API server's to report.
		if pattern, err := l.pattern(); err == nil && !pattern.MatchString(text) {
			return "must match the pattern " + pattern.String()
		}
	}
	return ""
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
