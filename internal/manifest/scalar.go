package manifest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

var (
	decimalInteger = regexp.MustCompile(`^[-+]?[1-9][0-9]*$`)
	decimalFloat   = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
)

// notFinite is the tag of .inf and .nan, which JSON cannot hold.
const notFinite = "not finite"

func appendScalar(dst []byte, n *yaml.Node) ([]byte, error) {
	tagged := n.Style&yaml.TaggedStyle != 0
	switch {
	case tagged && n.Tag == "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Value), ""))
		if err != nil {
			return dst, errors.New("the !!binary value is not base64; encode it, or remove the tag")
		}
		return jsontree.AppendQuoted(dst, string(decoded)), nil
	case tagged && n.Tag != "!!int" && n.Tag != "!!float" && n.Tag != "!!bool" && n.Tag != "!!null",
		!tagged && n.Style != 0:
		return jsontree.AppendQuoted(dst, n.Value), nil
	}
	tag, literal := resolvePlain(n.Value)
	switch {
	case tag == notFinite:
		return dst, fmt.Errorf("%s is a number that JSON cannot hold; quote it if it is text", n.Value)
	case tagged && tag != n.Tag && (tag != "!!int" || n.Tag != "!!float"):
		return dst, fmt.Errorf("the value is no %s; correct it, or remove the tag", n.Tag)
	case tag == "!!str":
		return jsontree.AppendQuoted(dst, n.Value), nil
	}
	return append(dst, literal...), nil
}

// resolvePlain returns what kubectl takes an unquoted value for, by YAML 1.1's rules, and its JSON
// unless it is a string. The YAML library follows 1.2, where "yes" is a string.
func resolvePlain(text string) (tag, literal string) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "!!null", "null"
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return "!!bool", "true"
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return "!!bool", "false"
	case ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF":
		return notFinite, ""
	}
	if !strings.Contains("+-.0123456789", text[:1]) {
		return "!!str", ""
	}
	digits := text
	if text[0] != '.' {
		digits = strings.ReplaceAll(text, "_", "")
	}
	if i, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return "!!int", strconv.FormatInt(i, 10)
	}
	if u, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return "!!int", strconv.FormatUint(u, 10)
	}
	if decimalInteger.MatchString(digits) {
		return "!!int", strings.TrimPrefix(digits, "+")
	}
	if f, err := strconv.ParseFloat(digits, 64); err == nil && (text[0] == '.' || decimalFloat.MatchString(digits)) {
		if encoded, err := json.Marshal(f); err == nil {
			return "!!float", string(encoded)
		}
	}
	return "!!str", ""
}
