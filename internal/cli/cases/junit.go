package cases

import (
	"encoding/xml"
	"fmt"
	"strings"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the verdicts as JUnit XML, with a suite for each file.
func JUnit(verdicts []Verdict) ([]byte, error) {
	report := struct {
		XMLName  xml.Name     `xml:"testsuites"`
		Tests    int          `xml:"tests,attr"`
		Failures int          `xml:"failures,attr"`
		Suites   []junitSuite `xml:"testsuite"`
	}{Tests: len(verdicts)}
	for i, v := range verdicts {
		if i == 0 || v.File != verdicts[i-1].File {
			report.Suites = append(report.Suites, junitSuite{Name: v.File})
		}
		suite := &report.Suites[len(report.Suites)-1]
		entry := junitCase{Name: v.Name, Class: v.File, File: v.File, Line: v.Line, Seconds: fmt.Sprintf("%.3f", v.Duration.Seconds())}
		if v.Failure != "" {
			message, _, _ := strings.Cut(v.Failure, "\n")
			entry.Failure = &junitFailure{Message: message, Text: v.Failure}
			suite.Failures++
			report.Failures++
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, entry)
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	return []byte(xml.Header + string(data) + "\n"), err
}
