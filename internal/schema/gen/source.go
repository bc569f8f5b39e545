package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// sources are the folders to read in each module.
var sources = map[string][]string{
	"k8s.io/api":                     {"*/v*"},
	"k8s.io/apimachinery":            {"pkg/apis/meta/v1"},
	"k8s.io/apiextensions-apiserver": {"pkg/apis/apiextensions/v1"},
}

type sourcePackage struct {
	name      string // such as core/v1
	types     map[string]*declaration
	constants map[string]ast.Expr
	byType    map[string][]string // the constants of each type
}

type declaration struct {
	pkg     *sourcePackage
	name    string
	expr    ast.Expr
	markers markers
	imports map[string]string // by the name that the file gives them
}

// markers holds the values of comments such as "+listMapKey=name".
type markers map[string][]string

func (m markers) has(name string) bool { return len(m[name]) > 0 }

func (m markers) get(name string) string {
	if !m.has(name) {
		return ""
	}
	return m[name][0]
}

func (m markers) read(comments *ast.CommentGroup) markers {
	for line := range strings.Lines(comments.Text()) {
		if marker, ok := strings.CutPrefix(strings.TrimSpace(line), "+"); ok {
			name, value, _ := strings.Cut(marker, "=")
			m[name] = append(m[name], value)
		}
	}
	return m
}

// loadPackages returns the packages by import path.
func loadPackages() (map[string]*sourcePackage, error) {
	packages := map[string]*sourcePackage{}
	for module, patterns := range sources {
		root, err := moduleFolder(module)
		if err != nil {
			return nil, err
		}
		for _, pattern := range patterns {
			files, err := filepath.Glob(filepath.Join(root, pattern, "*.go"))
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				if base := filepath.Base(file); strings.Contains(base, "generated") || strings.HasSuffix(base, "_test.go") {
					continue
				}
				importPath := module + filepath.ToSlash(strings.TrimPrefix(filepath.Dir(file), root))
				if packages[importPath] == nil {
					packages[importPath] = &sourcePackage{
						name:  path.Base(path.Dir(importPath)) + "/" + path.Base(importPath),
						types: map[string]*declaration{}, constants: map[string]ast.Expr{}, byType: map[string][]string{},
					}
				}
				if err := packages[importPath].readFile(file); err != nil {
					return nil, err
				}
			}
		}
	}
	return packages, nil
}

func moduleFolder(module string) (string, error) {
	list := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return "", fmt.Errorf("finding %s: %w", module, err)
	}
	folder := strings.TrimSpace(string(out))
	if folder == "" {
		return "", fmt.Errorf("%s is not in the module cache: run go mod download", module)
	}
	return folder, nil
}

func (p *sourcePackage) readFile(name string) error {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	imports := map[string]string{}
	for _, spec := range file.Imports {
		importPath := strings.Trim(spec.Path.Value, `"`)
		if spec.Name != nil {
			imports[spec.Name.Name] = importPath
		} else {
			imports[path.Base(importPath)] = importPath
		}
	}
	previous := file.Name.End()
	for _, decl := range file.Decls {
		// A type's markers may stand in a block of their own, above its comment.
		above := markers{}
		for _, comments := range file.Comments {
			if comments.Pos() > previous && comments.End() < decl.Pos() {
				above.read(comments)
			}
		}
		previous = decl.End()
		if general, ok := decl.(*ast.GenDecl); ok {
			p.readSpecs(general.Specs, above, imports)
		}
	}
	return nil
}

func (p *sourcePackage) readSpecs(specs []ast.Spec, above markers, imports map[string]string) {
	for _, spec := range specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			p.types[spec.Name.Name] = &declaration{p, spec.Name.Name, spec.Type, above, imports}
		case *ast.ValueSpec:
			if len(spec.Values) != 1 {
				continue
			}
			name, value, typ := spec.Names[0].Name, spec.Values[0], spec.Type
			if conversion, ok := value.(*ast.CallExpr); ok && len(conversion.Args) == 1 {
				value, typ = conversion.Args[0], conversion.Fun
			}
			p.constants[name] = value
			if typ, ok := typ.(*ast.Ident); ok {
				p.byType[typ.Name] = append(p.byType[typ.Name], name)
			}
		}
	}
}

// text returns the value of a string constant.
func (p *sourcePackage) text(constant string) (string, bool) {
	switch value := p.constants[constant].(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(value.Value)
		return text, err == nil
	case *ast.Ident:
		return p.text(value.Name)
	}
	return "", false
}
