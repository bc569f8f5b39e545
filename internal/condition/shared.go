package condition

import (
	"runtime"
	"sync"
	"weak"

	"github.com/google/cel-go/cel"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
)

// programs maps the text of each condition that some template holds to a weak.Pointer[sharedProgram].
// Even the shortest program takes over 10 KB, and many namespaces have copies of one template.
var programs sync.Map

// sharedProgram gives a program an address, which the weak pointer needs.
type sharedProgram struct{ cel.Program }

// compileShared compiles a condition, unless an equal one is in use.
func compileShared(text string) admissioncel.CompilationResult {
	if known, ok := programs.Load(text); ok {
		if program := known.(weak.Pointer[sharedProgram]).Value(); program != nil {
			return admissioncel.CompilationResult{Program: program, OutputType: cel.BoolType}
		}
	}
	result := compile(expression{text: text, gives: cel.BoolType})
	if result.Error != nil {
		return result
	}
	program := &sharedProgram{result.Program}
	pointer := weak.Make(program)
	programs.Store(text, pointer)
	runtime.AddCleanup(program, func(text string) { programs.CompareAndDelete(text, pointer) }, text)
	result.Program = program
	return result
}
