package condition

import (
	"runtime"
	"sync"
	"weak"

	"github.com/google/cel-go/cel"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
)

// programs maps the programKey of each condition that some template holds to a weak.Pointer[sharedProgram].
// Even the shortest program takes over 10 KB, and many namespaces have copies of one template.
var programs sync.Map

// programKey keeps a BaseTemplate's program apart from a cluster template's, which has other limits.
type programKey struct {
	text      string
	isMetered bool
}

// sharedProgram gives a program an address, which the weak pointer needs.
type sharedProgram struct{ cel.Program }

// compileShared compiles a condition, unless an equal one is in use.
func compileShared(key programKey) admissioncel.CompilationResult {
	if known, ok := programs.Load(key); ok {
		if program := known.(weak.Pointer[sharedProgram]).Value(); program != nil {
			return admissioncel.CompilationResult{Program: program, OutputType: cel.BoolType}
		}
	}
	compileText := compile
	if key.isMetered {
		compileText = compileMetered
	}
	result := compileText(expression{text: key.text, gives: cel.BoolType})
	if result.Error != nil {
		return result
	}
	program := &sharedProgram{result.Program}
	pointer := weak.Make(program)
	programs.Store(key, pointer)
	runtime.AddCleanup(program, func(key programKey) { programs.CompareAndDelete(key, pointer) }, key)
	result.Program = program
	return result
}
