package main

import (
	"os"
	"testing"
)

func TestEmbeddedFileIsCurrent(t *testing.T) {
	want, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../builtin.txt")
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != want {
		t.Error("builtin.txt is out of date: run go generate ./internal/schema")
	}
}
