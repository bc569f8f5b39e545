package expr

var (
	aTest   = shape{typ: Bool}
	aNumber = shape{typ: Number}
	aString = shape{typ: String}
	aWord   = shape{typ: String, alphabet: wordText}
	aName   = shape{typ: String, alphabet: nameText}
)

// These have a case in each writer, and their simplify functions are in simplify.go.
var (
	// truthy is false for null, false, and an empty string, list or map.
	truthy = &primitive{name: "truth", result: aTest}
	equals = &primitive{name: "==", result: aTest}
	// hasType takes a value and a Type.
	hasType = &primitive{name: "type()", result: aTest}
)

// Comparisons and arithmetic on numbers.
var (
	above   = &primitive{name: ">", result: aTest, cel: "#0 > #1", template: "gt #0 #1", loose: true}
	atLeast = &primitive{name: ">=", result: aTest, cel: "#0 >= #1", template: "ge #0 #1", loose: true}
	below   = &primitive{name: "<", result: aTest, cel: "#0 < #1", template: "lt #0 #1", loose: true}
	atMost  = &primitive{name: "<=", result: aTest, cel: "#0 <= #1", template: "le #0 #1", loose: true}

	plus      = &primitive{name: "add()", result: aNumber, cel: "double(#0) + double(#1)", template: "addf #0 #1", loose: true}
	minus     = &primitive{name: "subtract()", result: aNumber, cel: "double(#0) - double(#1)", template: "subf #0 #1", loose: true}
	times     = &primitive{name: "multiply()", result: aNumber, cel: "double(#0) * double(#1)", template: "mulf #0 #1", loose: true}
	dividedBy = &primitive{name: "divide()", result: aNumber, cel: "double(#0) / double(#1)", template: "divf #0 #1", loose: true}
	remainder = &primitive{name: "modulo()", result: aNumber, cel: "int(#0) % int(#1)", template: "mod #0 #1", loose: true}
	ceiling   = &primitive{name: "ceil()", result: aNumber, template: "ceil #0"}
	floor     = &primitive{name: "floor()", result: aNumber, template: "floor #0"}
	rounded   = &primitive{name: "round()", result: aNumber, template: "round #0 #1"}
	toNumber  = &primitive{name: "to_number()", result: aNumber, cel: "double(#0)", template: "float64 #0"}
)

// Quantities, durations and versions. Each fails on a text of another form, so a test must guard it.
var (
	isQuantity = &primitive{name: "isQuantity", result: aTest, cel: "isQuantity(#0)", template: "regexMatch `" + quantityPattern + "` #0"}

	quantityOrder = &primitive{name: "quantityCompare", result: aNumber, cel: "quantity(#0).compareTo(quantity(#1))", template: "quantityCompare #0 #1"}
	quantityPlus  = &primitive{name: "add() of quantities", result: shape{typ: String, alphabet: quantityText}, template: "quantityAdd #0 #1"}
	quantityMinus = &primitive{name: "subtract() of quantities", result: quantityPlus.result, template: "quantitySub #0 #1"}
	quantityTimes = &primitive{name: "multiply() of a quantity", result: quantityPlus.result, template: "quantityMul #1 #0"}
	versionOrder  = &primitive{name: "a comparison of versions", result: aNumber, template: "(semver #0).Compare (semver #1)"}
	seconds       = &primitive{
		name: "seconds", result: aNumber, cel: "double(duration(#0).getMilliseconds()) / 1000.0", loose: true,
		template: `addf (mulf 3600 (regexFind "[0-9.]+h" #0 | trimSuffix "h")) (mulf 60 (regexFind "[0-9.]+m([^s]|$)" #0 | regexFind "[0-9.]+"))` +
			` (regexFind "[0-9.]+s" #0 | trimSuffix "s") (divf (regexFind "[0-9.]+ms" #0 | trimSuffix "ms") 1000)`,
	}
)

const (
	quantityPattern = `^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$`
	numberPattern   = `^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$`
	durationPattern = `^([0-9]+(\.[0-9]+)?(h|m|s|ms))+$`
	versionPattern  = `^(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`
)

// Strings. The string to work on comes first.
var (
	startsWith = &primitive{name: "starts_with()", result: aTest, cel: "#0.startsWith(#1)", template: "hasPrefix #1 #0"}
	endsWith   = &primitive{name: "ends_with()", result: aTest, cel: "#0.endsWith(#1)", template: "hasSuffix #1 #0"}
	contains   = &primitive{name: "contains()", result: aTest, cel: "#0.contains(#1)", template: "contains #1 #0"}
	matches    = &primitive{name: "regex_match()", result: aTest, cel: "#0.matches(#1)", template: "regexMatch #1 #0"}

	upper          = &primitive{name: "to_upper()", result: aString, cel: "#0.upperAscii()", template: "upper #0"}
	lower          = &primitive{name: "to_lower()", result: aString, cel: "#0.lowerAscii()", template: "lower #0"}
	replaced       = &primitive{name: "replace_all()", result: aString, cel: "#0.replace(#1, #2)", template: "replace #1 #2 #0"}
	trimmed        = &primitive{name: "trim()", result: aString, template: "trimAll #1 #0"}
	withoutPrefix  = &primitive{name: "trim_prefix()", result: aString, cel: "#0.startsWith(#1) ? #0.substring(size(#1)) : #0", template: "trimPrefix #1 #0", loose: true}
	firstMatch     = &primitive{name: "regexFind", result: aString, cel: "#0.find(#1)", template: "regexFind #1 #0"}
	regexReplaced  = &primitive{name: "regex_replace_all()", result: aString, template: "regexReplaceAll #1 #0 #2"}
	regexLiteral   = &primitive{name: "regex_replace_all_literal()", result: aString, template: "regexReplaceAllLiteral #1 #0 #2"}
	regexQuoted    = &primitive{name: "a wildcard that is computed", result: aString, template: "regexQuoteMeta #0"}
	cleanPath      = &primitive{name: "path_canonicalize()", result: aString, template: "clean #0"}
	base64Encoded  = &primitive{name: "base64_encode()", result: aString, template: "b64enc #0"}
	base64Decoded  = &primitive{name: "base64_decode()", result: aString, template: "b64dec #0"}
	sha1Sum        = &primitive{name: "sha1()", result: aWord, template: "sha1sum #0"}
	sha256Sum      = &primitive{name: "sha256()", result: aWord, template: "sha256sum #0"}
	scalarText     = &primitive{name: "to_string()", result: shape{typ: String, alphabet: labelText}, cel: "string(#0)", template: "toJson #0", whole: true}
	jsonText       = &primitive{name: "writing JSON", result: aString, template: "toJson #0", whole: true}
	openText       = &primitive{name: "to_string() of any value", result: aString, cel: `#0 == null ? "null" : string(#0)`, loose: true, template: `ternary #0 (toJson #0) (kindIs "string" #0)`}
	parsedJSON     = &primitive{name: "reading JSON", template: "fromJson #0"}
	characterCount = &primitive{name: "length() of a string", result: aNumber, cel: "size(#0)", template: `len (splitList "" #0)`}
)

// Lists and maps.
var (
	size     = &primitive{name: "length()", result: aNumber, cel: "size(#0)", template: "len #0"}
	fromEnd  = &primitive{name: "a negative index", result: aNumber, cel: "size(#0) - #1", template: "sub (len #0) #1", loose: true}
	keys     = &primitive{name: "the order of a map's keys", result: listShape(aName), template: "keys #0"}
	split    = &primitive{name: "split()", result: listShape(aString), cel: "#0.split(#1)", template: "splitList #1 #0"}
	splitUp  = &primitive{name: "replace()", result: listShape(aString), cel: "#0.split(#1, #2)", template: "regexSplit (regexQuoteMeta #1) #0 #2"}
	joined   = &primitive{name: "join()", result: aString, cel: "#0.join(#1)", template: "join #1 #0"}
	sorted   = &primitive{name: "sort()", result: listShape(aString), template: "sortAlpha (concat #0)"}
	reversed = &primitive{name: "reverse()", result: shape{typ: Array}, template: "reverse #0"}
	sliced   = &primitive{name: "a slice", result: shape{typ: Array}, template: "slice (concat #0) (min #1 #2) #2"}
	merged   = &primitive{name: "merge()", result: shape{typ: Object}, template: "mergeOverwrite (dict) #0 #1"}
	withKey  = &primitive{name: "merge() with a key", result: shape{typ: Object}, template: "set (omit #0) #1 #2", whole: true}
)
