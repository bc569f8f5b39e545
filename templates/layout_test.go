package templates_test

import (
	"go/build"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestTheStagesImportOnlyEarlierOnesAndNoneReadsAClockOrACluster(t *testing.T) {
	stages := []string{"source", "compile", "catalog", "mutate"}
	for i, stage := range stages {
		imported, err := build.ImportDir("internal/"+stage, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range imported.Imports {
			isLaterStage := strings.Contains(name, "/templates/internal/") && !slices.Contains(stages[:i], path.Base(name))
			if isLaterStage || name == "time" || strings.Contains(name, "client-go") || strings.Contains(name, "controller-runtime") {
				t.Errorf("%s imports %s", stage, name)
			}
		}
	}
}
