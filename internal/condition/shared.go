package condition

import (
	"runtime"
	"sync"
	"weak"

	"github.com/google/cel-go/cel"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	servercel "k8s.io/apiserver/pkg/cel"
)

// programs maps the programKey of each condition that some template holds to a weak.Pointer[sharedProgram].
// Even the shortest program takes over 10 KB, and many namespaces have copies of one template.
var programs sync.Map

// programKey keeps a BaseTemplate's program apart from a cluster template's, which has other limits.
type programKey struct {
	text      string
	isMetered bool
	// isWhere marks the where of an override, which has one variable more than a condition.
	isWhere bool
}

// sharedProgram gives a program an address, which the weak pointer needs.
type sharedProgram struct{ cel.Program }

func (key programKey) compile() admissioncel.CompilationResult {
	switch {
	case key.isWhere:
		program, err := whereProgram(key.text, key.isMetered)
		if err != nil {
			return admissioncel.CompilationResult{Error: &servercel.Error{Detail: err.Error()}}
		}
		return admissioncel.CompilationResult{Program: program}
	case key.isMetered:
		return compileMetered(expression{text: key.text, gives: cel.BoolType})
	}
	return compile(expression{text: key.text, gives: cel.BoolType})
}

// compileShared compiles a condition, unless an equal one is in use.
func compileShared(key programKey) admissioncel.CompilationResult {
	if known, ok := programs.Load(key); ok {
		if program := known.(weak.Pointer[sharedProgram]).Value(); program != nil {
			return admissioncel.CompilationResult{Program: program, OutputType: cel.BoolType}
		}
	}
	result := key.compile()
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
