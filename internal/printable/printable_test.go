package printable

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestLineEscapesWhatActsAndKeepsWhatShows(t *testing.T) {
	for text, want := range map[string]string{
		"a\nb\r\tc":                    `a\nb\r\tc`,
		"\x1b[2J\x7f\u009b":            `\x1b[2J\x7f\u009b`,
		"\u202e\u2066\u200f\u061c":     `\u202e\u2066\u200f\u061c`,
		"\u2028\u200b\U000e0041":       `\u2028\u200b\U000e0041`,
		"bad \x9b byte":                `bad \x9b byte`,
		`größe 名前 "a\b" ` + "👩\u200d💻": `größe 名前 "a\b" ` + "👩\u200d💻",
	} {
		if got := Line(text); got != want || Line(got) != got {
			t.Errorf("%q gives %q and then %q, want %q", text, got, Line(got), want)
		}
	}
}

func TestAShellReadsAShellWordAsOneWord(t *testing.T) {
	for _, text := range []string{"web", "", "a b", "a; echo b #", "$(echo a) `echo b` $HOME", `it's "x" \`, "*", "~", "a\necho b"} {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+ShellWord(text)).Output()
		if want := "[" + Line(text) + "]"; err != nil || string(out) != want {
			t.Errorf("got %q and error %v, want %q", out, err, want)
		}
	}
}

func TestJSONDecodesToTheSameValue(t *testing.T) {
	const value = "a\n\x1b\x7f\u009b\\\u202e\U000e0041é"
	var out strings.Builder
	if err := json.NewEncoder(JSON(&out)).Encode(value); err != nil {
		t.Fatal(err)
	}
	var decoded string
	if err := json.Unmarshal([]byte(out.String()), &decoded); err != nil || decoded != value || NeedsEscapes(out.String()) {
		t.Errorf("%q decodes to %q with error %v", out.String(), decoded, err)
	}
}

func TestMessageKeepsOnlyTheProgramsOwnLineBreaks(t *testing.T) {
	a, b := errors.New("a\nforged"), errors.New("b")
	for want, err := range map[string]error{
		`a\nforged`:                     a,
		`a\nforged` + "\nb":             errors.Join(a, b),
		`x\ny: a\nforged` + "\nb; then": fmt.Errorf("x\ny: %w; then", errors.Join(a, b)),
		`a\nforged and b`:               fmt.Errorf("%w and %w", a, b),
		"in: title\n" + `  c\nd`:        fmt.Errorf("in: %w", Listing{"title", "  c\nd"}),
	} {
		if got := Message(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheSpellingOfOtherLanguagesIsLeftAlone(t *testing.T) {
	for _, text := range []string{"Donau\u00addampfer", "می\u200cخواهم", "\u0600١٢", "ᠬᠠᠷ\u180eᠠ", "日本語\u3000です"} {
		if got := Line(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
