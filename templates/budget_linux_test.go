package templates_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"
)

const excessVariable = "UNDERCOAT_BENCH_EXCESS"

// BenchmarkWorstExcess runs each excess in a process of its own, whose data ulimit caps at 256 MiB.
// The time is that of reading, compiling and refusing; the memory is the whole process's peak.
func BenchmarkWorstExcess(b *testing.B) {
	all := excesses()
	if at, err := strconv.Atoi(os.Getenv(excessVariable)); err == nil {
		measureExcess(b, all[at])
		return
	}
	var slowest, largest string
	var longest, peak int64
	for b.Loop() {
		for i, e := range all {
			child := exec.CommandContext(b.Context(), "sh", "-c", `ulimit -d 262144 && exec "$0" "$@"`,
				os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkWorstExcess$", "-test.benchtime=1x")
			child.Env = append(os.Environ(), fmt.Sprint(excessVariable, "=", i))
			output, err := child.CombinedOutput()
			var nanoseconds, kibibytes int64
			if err == nil {
				_, err = fmt.Sscanf(string(regexp.MustCompile(`refused .*`).Find(output)), "refused %d %d", &nanoseconds, &kibibytes)
			}
			if err != nil {
				b.Fatalf("%s: %v: %.500s", e.name, err, output)
			}
			if nanoseconds > longest {
				slowest, longest = e.name, nanoseconds
			}
			if kibibytes > peak {
				largest, peak = e.name, kibibytes
			}
		}
	}
	b.ReportMetric(float64(longest)/1e6, "worst-ms")
	b.ReportMetric(float64(peak)/1024, "peak-MiB")
	b.Logf("of %d, the slowest is %q and the largest %q", len(all), slowest, largest)
}

func measureExcess(b *testing.B, e excess) {
	template, object := e.inputs()
	catalogOf(b, "") // a server has loaded the schemas before any request
	start := time.Now()
	if err := refusalOf(b.Context(), b, template, object); err == nil {
		b.Fatal("it was admitted")
	}
	elapsed := time.Since(start)
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		b.Fatal(err)
	}
	fmt.Printf("refused %d %s\n", elapsed.Nanoseconds(), regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])
}
