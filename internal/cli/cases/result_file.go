package cases

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

var resultFilePath = []string{"spec", "expect", "resultFile"}

// resultFile returns the path that expect.resultFile names, or "" if there is none.
func (c *Case) resultFile() string {
	if name := c.document.Root.At(resultFilePath...).Text(); name != "" {
		return c.beside(name)
	}
	return ""
}

// expectations returns spec.expect, with the object in resultFile as its result. If the file is about
// to be recorded, it may be missing, and the result is then null.
func (c *Case) expectations(records bool) (*jsontree.Node, error) {
	expect := c.spec.Get("expect")
	if c.resultFile() == "" {
		return expect, nil
	}
	documents, err := manifest.ReadFile(c.resultFile())
	switch {
	case records && (errors.Is(err, fs.ErrNotExist) || err == nil && len(documents) == 0):
		return expect.With("result", jsontree.NewNull()), nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, c.fault(err.Error()+", or record the file with --update", resultFilePath...)
	case err != nil:
		return nil, c.fault(err.Error(), resultFilePath...)
	case len(documents) != 1:
		return nil, c.fault("the file must hold exactly one object", resultFilePath...)
	}
	return expect.With("result", documents[0].Root), nil
}

// record saves new expectations: the result in resultFile if the case names one, and the rest in the case.
func (c *Case) record(expect *jsontree.Node) error {
	file, result := c.resultFile(), expect.Get("result")
	if file == "" {
		return c.rewrite(expect)
	}
	if expect = expect.With("result", nil); !jsontree.Equal(expect, c.spec.Get("expect")) {
		if err := c.rewrite(expect); err != nil {
			return err
		}
	}
	text := string(manifest.ToYAML(result))
	if documents, err := manifest.ReadFile(file); err == nil && len(documents) == 1 {
		if jsontree.Equal(documents[0].Root, result) {
			return nil
		}
		text = documents[0].Before + documents[0].Rewrite(result) + documents[0].After
	}
	if filepath.Ext(file) == ".json" {
		text = result.String() + "\n"
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return c.fault(err.Error(), resultFilePath...)
	}
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		return c.fault(err.Error(), resultFilePath...)
	}
	return nil
}
