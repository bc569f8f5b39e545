package compute

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
)

// An expression works on an object's values, which can be secrets, and the errors of Sprig and of the
// template package quote them. This file lists what a message may say beside the template's own text.

var (
	errPattern      = errors.New("the pattern is no regular expression: correct it, or pass a value through regexQuoteMeta")
	errOtherFailure = errors.New("it cannot take this value: test it with if")
)

// sprigFailures holds what it means when one of Sprig's functions fails, by a part of its name.
var sprigFailures = []struct {
	namePart string
	err      error
}{
	{"regex", errPattern},
	{"fromjson", errors.New("the text is not JSON: test it with if, or use fromJson, which gives nothing for it")},
	{"semver", errVersion},
	{"url", errors.New("an argument is no URL, or no part of one: test it with regexMatch")},
}

// sprigFailure returns the error that takes the place of any from this function.
func sprigFailure(name string) error {
	for _, known := range sprigFailures {
		if strings.Contains(strings.ToLower(name), known.namePart) {
			return known.err
		}
	}
	return errArguments
}

// fail stands in for Sprig's function, and shows only what the template writes out of the message.
func (e *Expression) fail(message string) (string, error) {
	if slices.Contains(e.outline.literals, message) {
		return "", errors.New(message)
	}
	return "", errors.New(keepPhrases(message, phrasesOf(e.outline.literals)))
}

var formatVerb = regexp.MustCompile(`%[-+# 0-9.*\[\]]*[a-zA-Z%]`)

// phrasesOf returns the words around the verbs of printf, longest first. A text without a space is
// more likely a key or a separator, and would show where a value happens to hold it.
func phrasesOf(literals []string) (phrases []string) {
	const most = 200 // Each is compared at every position of a message.
	for _, literal := range literals {
		for _, text := range formatVerb.Split(literal, most) {
			if len(phrases) == most {
				break
			}
			if strings.Contains(text, " ") && strings.ContainsFunc(text, unicode.IsLetter) {
				phrases = append(phrases, text)
			}
		}
	}
	slices.SortStableFunc(phrases, func(a, b string) int { return len(b) - len(a) })
	return phrases
}

// keepPhrases puts HiddenValue in the place of all else in the message.
func keepPhrases(message string, phrases []string) string {
	const longest = 1024
	var parts []string
	for rest := excerpt.Of(message, longest); rest != ""; {
		if i := slices.IndexFunc(phrases, func(phrase string) bool { return strings.HasPrefix(rest, phrase) }); i >= 0 {
			parts, rest = append(parts, phrases[i]), rest[len(phrases[i]):]
		} else {
			parts, rest = append(parts, HiddenValue), rest[1:]
		}
	}
	return strings.Join(slices.Compact(parts), "")
}

var (
	// failedAction matches an error of the template package up to the end of the action that it quotes.
	failedAction = regexp.MustCompile(`(?s)^template: .*? at <.*?>: `)
	// plainCause matches the causes that name only fields and types, and those of our own functions.
	plainCause = regexp.MustCompile(`^(error calling \w+: |can't evaluate field |nil pointer evaluating |map has no entry for key |` +
		`nil data; no entry for key |wrong (type for value|number of args)|invalid value; expected |can't give argument to non-function |` +
		`\w+ (is not a method but has arguments|has arguments but cannot be invoked|is an unexported field)|nil is not a command)`)
)

// executionError words an error of a running template.
func executionError(err error) error {
	action := failedAction.FindString(err.Error())
	if cause := strings.TrimPrefix(err.Error(), action); !plainCause.MatchString(cause) {
		err = errors.New(action + errOtherFailure.Error())
	}
	return withoutFraming(err)
}
