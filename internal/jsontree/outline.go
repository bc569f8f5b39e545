package jsontree

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// outline lists a text's maps and lists in the order that they open. With it, splitting one steps
// over its children instead of reading them, so no byte is read once for every level above it.
type outline []extent

type extent struct {
	length int32 // of its text
	next   int32 // the first extent after all that it holds
	count  int32 // of its items or members
}

// refused is the position that a scanning function returns for text that is not valid JSON, or
// that is over a limit. The others return where the thing that starts at i ends.
const refused = -1

// These words hold one byte eight times, to test eight bytes of a string at once.
const (
	ones                       = 0x0101010101010101
	highs, quotes, backslashes = 0x80 * ones, '"' * ones, '\\' * ones
)

// scanner checks JSON against the grammar of RFC 8259 and outlines it, in one pass. That takes about
// half the time of a library's check and a second pass. It only says yes or no: syntaxError
// finds the reason for a no, and the tests hold the two against each other.
type scanner struct {
	text    string
	outline outline
	// commas and the outline's length together count the values.
	commas, maxValues int
	tooDeep           bool
}

func (a *Arena) newScanner(text string, maxValues int) scanner {
	most := min(maxValues, strings.Count(text, "{")+strings.Count(text, "["))
	return scanner{text: text, outline: a.extents.take(most)[:0], maxValues: maxValues}
}

// value scans any value, which lies inside this many maps and lists.
func (s *scanner) value(i, depth int) int {
	switch byteAt(s.text, i) {
	case '"':
		return scanString(s.text, i)
	case '{':
		return s.children(i, depth+1, '}')
	case '[':
		return s.children(i, depth+1, ']')
	case 't':
		return scanWord(s.text, i, "true")
	case 'f':
		return scanWord(s.text, i, "false")
	case 'n':
		return scanWord(s.text, i, "null")
	default:
		return scanNumber(s.text, i)
	}
}

// children scans a map or a list, and adds its extent to the outline.
func (s *scanner) children(start, depth int, closing byte) int {
	if depth > MaxDepth {
		s.tooDeep = true
		return refused
	}
	text, place, count := s.text, len(s.outline), int32(0)
	s.outline = append(s.outline, extent{})
	i := skipSpace(text, start+1)
	for more := byteAt(text, i) != closing; more; count++ {
		if closing == '}' {
			if byteAt(text, i) != '"' {
				return refused
			}
			if i = skipSpace(text, scanString(text, i)); byteAt(text, i) != ':' {
				return refused
			}
			i = skipSpace(text, i+1)
		}
		if byteAt(text, i) == '"' {
			i = scanString(text, i) // Most values are strings, and this saves them a call.
		} else {
			i = s.value(i, depth)
		}
		i = skipSpace(text, i)
		if more = byteAt(text, i) == ','; more {
			s.commas++
			i = skipSpace(text, i+1)
		}
	}
	if byteAt(text, i) != closing || len(s.outline)+s.commas > s.maxValues {
		return refused
	}
	s.outline[place] = extent{length: int32(i + 1 - start), next: int32(len(s.outline)), count: count}
	return i + 1
}

// byteAt returns 0, which fits nowhere in JSON, past the end of the text and for a refusal.
func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// skipSpace passes a refusal on.
func skipSpace(text string, i int) int {
	const spaces uint64 = 1<<' ' | 1<<'\t' | 1<<'\r' | 1<<'\n'
	for uint(i) < uint(len(text)) && text[i] <= ' ' && spaces>>text[i]&1 != 0 {
		i++
	}
	return i
}

func scanWord(text string, i int, word string) int {
	if !strings.HasPrefix(text[i:], word) {
		return refused
	}
	return i + len(word)
}

// scanString allows invalid UTF-8, as encoding/json does.
func scanString(text string, i int) int {
	for i++; ; {
		// This steps eight bytes at a time, up to a quote, a backslash or a control character.
		for ; i+8 <= len(text); i += 8 {
			word := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
			// A byte that the xor clears, or that is below a space, gets its high bit from the subtraction.
			if stops := (((word ^ quotes) - ones) | ((word ^ backslashes) - ones) | (word - ' '*ones)) &^ word & highs; stops != 0 {
				i += bits.TrailingZeros64(stops) / 8
				break
			}
		}
		switch c := byteAt(text, i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return refused
		case c != '\\':
			i++
		default:
			if i = scanEscape(text, i); i == refused {
				return refused
			}
		}
	}
}

func scanEscape(text string, i int) int {
	switch byteAt(text, i+1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		if end := i + len(`\u0000`); end <= len(text) && strings.Trim(text[i+2:end], "0123456789abcdefABCDEF") == "" {
			return end
		}
	}
	return refused
}

func scanNumber(text string, i int) int {
	if byteAt(text, i) == '-' {
		i++
	}
	if byteAt(text, i) == '0' {
		i++
	} else {
		i = scanDigits(text, i)
	}
	if byteAt(text, i) == '.' {
		i = scanDigits(text, i+1)
	}
	if c := byteAt(text, i); c == 'e' || c == 'E' {
		if sign := byteAt(text, i+1); sign == '+' || sign == '-' {
			i++
		}
		i = scanDigits(text, i+1)
	}
	return i
}

// scanDigits needs at least one.
func scanDigits(text string, start int) int {
	i := start
	for '0' <= byteAt(text, i) && byteAt(text, i) <= '9' {
		i++
	}
	if i == start {
		return refused
	}
	return i
}
