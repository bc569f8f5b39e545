// Package expr translates Kyverno's variables, JMESPath and conditions into CEL and Go templates.
//
// A [Scope] says what the variables mean. It turns preconditions into a [Condition], a string with
// {{ }} into a [Value], and the list of a foreach into a [List]. Each of those can then be written in
// either language, or says why it cannot: CEL sees no ConfigMap and no namespace, and a Go template
// sees neither the operation nor the old object. Every error is a reason to decline the rule.
//
// A variable that is missing is an error in Kyverno, and the rule then changes nothing. The code written
// here does not fail: the condition is false, or the value is empty. [Facts] has the note that says so.
//
// A translation has three stages. substitute.go, jmespath.go, the functions and the operators read
// Kyverno's forms and make a term (term.go). The functions that make terms simplify them (logic.go,
// access.go, loops.go, simplify.go). cel.go and gotemplate.go write the result.
package expr
