package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"
)

// surveyFlags are the flags of the commands that look over a cluster: drift, uses and doctor.
type surveyFlags struct {
	cluster           clusterFlags
	namespace, output string
	allNamespaces     bool
	// formats are the values that -o takes.
	formats []string
}

// register takes the formats that the command has besides text and json.
func (f *surveyFlags) register(cmd *cobra.Command, moreFormats ...string) {
	f.formats = append([]string{"text", "json"}, moreFormats...)
	flags := cmd.Flags()
	f.cluster.register(flags)
	flags.StringVarP(&f.namespace, "namespace", "n", "", "the `NAME` of a namespace; by default the context's")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVarP(&f.output, "output", "o", "text", "the `FORMAT`: "+strings.Join(f.formats, " or "))
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(f.formats, cobra.ShellCompDirectiveNoFileComp))
}

func (f *surveyFlags) check(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments, and got %q: give a namespace with -n", cmd.Name(), args[0])
	}
	if !slices.Contains(f.formats, f.output) {
		return fmt.Errorf("-o %q: write %s", f.output, strings.Join(f.formats, " or "))
	}
	if faults := content.IsDNS1123Label(f.namespace); f.namespace != "" && len(faults) > 0 {
		return fmt.Errorf("-n %q: %s", f.namespace, faults[0])
	}
	return nil
}

// scope is the namespace to look in, or empty for all. As in kubectl, -A wins over -n.
func (f *surveyFlags) scope(current string) string {
	if f.allNamespaces {
		return ""
	}
	return cmp.Or(f.namespace, current)
}
