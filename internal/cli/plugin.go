package cli

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

const (
	pluginName = "kubectl-undercoat"
	// pluginCompleter is the program that kubectl runs to complete a plugin's arguments.
	pluginCompleter = "kubectl_complete-undercoat"
)

// commandInExample matches the program's name at the start of a line or after a pipe.
var commandInExample = regexp.MustCompile(`(?m)(^ *|\| )undercoat `)

// adoptName fits the commands to the name that the program was run by, and returns the arguments to run.
func adoptName(root *cobra.Command, program string, args []string) []string {
	name := strings.TrimSuffix(filepath.Base(program), ".exe")
	if name == pluginName || name == pluginCompleter {
		root.Use = pluginName
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl undercoat"}
		prefixExamples(root)
	}
	if name == pluginCompleter {
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	return append([]string{}, args...) // cobra takes nil to mean os.Args
}

func prefixExamples(command *cobra.Command) {
	command.Example = commandInExample.ReplaceAllString(command.Example, "${1}kubectl undercoat ")
	for _, child := range command.Commands() {
		prefixExamples(child)
	}
}

// addCobraCommands adds help and completion, with examples. The root's output must be set by now.
func addCobraCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"help":       "  undercoat help render",
		"completion": "  source <(undercoat completion bash)",
		"bash":       "  source <(undercoat completion bash)",
		"zsh":        `  undercoat completion zsh > "${fpath[1]}/_undercoat"`,
		"fish":       "  undercoat completion fish | source",
		"powershell": "  undercoat completion powershell | Out-String | Invoke-Expression",
	}
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			// Without this, cobra answers an unknown shell with the help and success.
			command.RunE = root.RunE
		}
		for _, c := range append([]*cobra.Command{command}, command.Commands()...) {
			if c.Example == "" {
				c.Example = examples[c.Name()]
			}
		}
	}
}
