// Package printable keeps other people's text from acting on whatever shows it. Names, keys and values
// can hold anything, and an administrator reads them in a terminal and pastes commands into a shell.
//
// The characters that are escaped are those that act and do not show: control characters, the line and
// paragraph separators, and format characters such as those that change the direction of writing.
package printable

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

func isHidden(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !isSpelling(r)
}

// isSpelling picks the format characters that ordinary text is written with: the soft hyphen, the Mongolian
// vowel separator, the joiners of Persian, Indic scripts and emoji, and the signs over Arabic numbers.
func isSpelling(r rune) bool {
	return strings.ContainsRune("\u00ad\u180e\u200c\u200d", r) || unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// isHiddenInDocument spares the white space that lays out JSON and YAML.
func isHiddenInDocument(r rune) bool { return r != '\n' && r != '\t' && isHidden(r) }

// Line returns the text as one line, with escapes such as \n, \x1b and \u202e. A second call changes nothing.
func Line(text string) string { return escape(text, isHidden, goEscape) }

// Linef formats a Line.
func Linef(format string, args ...any) string { return Line(fmt.Sprintf(format, args...)) }

// ShellWord returns the text as one word of a POSIX shell. That does not keep a program from taking
// the word for a flag, so a name goes after its kind and a slash, or after the flag whose value it is.
func ShellWord(text string) string { return shellescape.Quote(Line(text)) }

// NeedsEscapes reports whether Document would change the text.
func NeedsEscapes(text string) bool { return strings.ContainsFunc(text, isHiddenInDocument) }

// Document is Line for text whose line breaks and tabs are its layout. Its escapes are also those of
// YAML, where they keep their meaning inside double quotes.
func Document(text string) string { return escape(text, isHiddenInDocument, goEscape) }

// JSON returns a writer of JSON that decodes to the same values. Each write must hold whole characters.
func JSON(w io.Writer) io.Writer { return jsonWriter{w} }

type jsonWriter struct{ to io.Writer }

// Write needs no parser, because valid JSON has such characters only inside its strings.
func (w jsonWriter) Write(data []byte) (int, error) {
	text := strings.ToValidUTF8(string(data), string(utf8.RuneError))
	if _, err := io.WriteString(w.to, escape(text, isHiddenInDocument, jsonEscape)); err != nil {
		return 0, err
	}
	return len(data), nil
}

// escape replaces each character that needs it, and each byte that is not UTF-8.
func escape(text string, needs func(rune) bool, spell func(character string) string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, needs) {
		return text
	}
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if character := text[:size]; needs(r) || !utf8.ValidString(character) {
			escaped.WriteString(spell(character))
		} else {
			escaped.WriteString(character)
		}
		text = text[size:]
	}
	return escaped.String()
}

func goEscape(character string) string { return strings.Trim(strconv.QuoteToASCII(character), `"`) }

func jsonEscape(character string) (escaped string) {
	for _, unit := range utf16.Encode([]rune(character)) {
		escaped += fmt.Sprintf(`\u%04x`, unit)
	}
	return escaped
}
