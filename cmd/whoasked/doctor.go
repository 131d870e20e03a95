package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/adapters/hook"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
)

// diagnosis is one line of doctor's answer.
type diagnosis struct {
	Subject string `json:"subject"`
	Status  string `json:"status"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitzero"`
}

// The statuses. Only a problem changes the exit status.
const (
	statusOK      = "ok"
	statusNote    = "note"
	statusProblem = "problem"
)

type doctor struct {
	ctx      context.Context
	data     string
	found    []diagnosis
	examined map[string]bool // services by address, true if ready
}

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check that this machine's hooks run in the current folder, and reach the service", Args: cobra.NoArgs,
		Long: "Check that this machine's hooks run in the current folder, and reach the service.\n\nIt changes nothing. The exit status is 1 if there is a problem.",
	}
	data, asJSON := dataFlag(cmd), jsonFlag(cmd)
	root := cmd.Flags().String("root", "", "look for managed settings under this `folder`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		folder, err := os.Getwd()
		if err != nil {
			return err
		}
		d := &doctor{ctx: cmd.Context(), data: *data, examined: map[string]bool{}}
		for _, program := range hook.Programs {
			d.hook(program, folder, under(*root, program.ManagedFile()))
		}
		if len(d.found) == 0 {
			d.add("hooks", statusNote, "No coding agent has the hook.", "Run 'whoasked hook install AGENT'.")
		}
		if len(d.examined) == 0 || d.data != "" {
			if service, err := remote.Find(d.data); d.service(service, err) {
				d.token("token", service, "", false)
			}
		}
		problems := 0
		for _, line := range d.found {
			if line.Status == statusProblem {
				problems++
			}
			if *asJSON {
				err = cmp.Or(err, printJSON(cmd.OutOrStdout(), line))
				continue
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%-8s %-12s %s\n", line.Status, line.Subject, visible.Line(line.Message))
			if line.Remedy != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "%21s %s\n", "", visible.Line(line.Remedy))
			}
		}
		if err == nil && problems > 0 {
			return errFound
		}
		return err
	}
	return cmd
}

func (d *doctor) add(subject, status, message, remedy string) {
	d.found = append(d.found, diagnosis{subject, status, message, remedy})
}

func (d *doctor) hook(program *hook.Program, folder, managedFile string) {
	installed, problems := program.Diagnose(folder, managedFile)
	for _, p := range problems {
		d.add(program.Name, statusProblem, p.Cause, p.Remedy)
	}
	if len(installed) == 0 {
		if _, err := os.Stat(program.Folder()); err == nil && len(problems) == 0 {
			d.add(program.Name, statusNote, "It is on this machine, and has no hook.", "Run 'whoasked hook install "+program.Name+"'.")
		}
		return
	}
	at := installed[0]
	if len(problems) == 0 {
		d.release(program, at.File)
	}
	for _, twice := range installed[1:] {
		d.add(program.Name, statusNote, "A second hook is in "+twice.File+", so calls may be checked twice.", "Remove it with 'whoasked hook uninstall "+program.Name+" --settings FILE'.")
	}
	service, own, err := enrol.Find(program.Name, at.Data)
	switch {
	case !d.service(service, err):
	case own:
		d.token(program.Name, service, "agent", at.Observe)
	default: // the hook makes its token with this one
		d.token(program.Name, service, "admin", at.Observe)
	}
}

// release vouches for a hook only with a major version of the agent that it was tested with.
func (d *doctor) release(program *hook.Program, file string) {
	const try = "Have the agent make a call, and look for it in 'whoasked events'."
	tested := "it was tested with major version " + strings.Join(program.Tested, " and ")
	switch release := program.FindRelease(d.ctx); {
	case len(program.Tested) == 0:
		d.add(program.Name, statusNote, "The hook is in "+file+", but it was never tested with the real agent.", try)
	case release.Version == "":
		d.add(program.Name, statusNote, "The hook is in "+file+", but no program on PATH tells the agent's version; "+tested+".", try)
	case release.TooOld:
		d.add(program.Name, statusProblem, "Version "+release.Version+" is too old to load the hook in "+file+".", "Upgrade the agent.")
	case !release.Tested:
		d.add(program.Name, statusProblem, "Version "+release.Version+" may ignore the hook in "+file+"; "+tested+".", try+" Upgrade whoasked.")
	default:
		d.add(program.Name, statusOK, "The hook in "+file+" is set to run in version "+release.Version+".", "")
	}
}

func (d *doctor) get(service remote.Service, path string, into any) error {
	ctx, cancel := context.WithTimeout(d.ctx, 5*time.Second)
	defer cancel()
	return service.Do(ctx, http.MethodGet, path, nil, into)
}

// service examines each once, and reports whether it is ready.
func (d *doctor) service(service remote.Service, err error) bool {
	if ready, done := d.examined[service.HTTP]; done {
		return ready
	}
	if err == nil {
		err = d.get(service, "/readyz", nil)
	}
	if d.examined[service.HTTP] = err == nil; err != nil {
		remedy := "Start 'whoasked serve', or read its log. Until then a hook that enforces denies every call."
		if errors.Is(err, remote.ErrNotRunning) {
			remedy = "'whoasked hook install AGENT' has a local service start by itself. Until it runs, a hook that enforces denies every call."
		}
		d.add("service", statusProblem, "It does not answer: "+err.Error()+".", remedy)
		return false
	}
	d.add("service", statusOK, service.HTTP+" is ready.", "")
	d.traces(service)
	return true
}

func (d *doctor) token(subject string, service remote.Service, role string, asksForTrial bool) {
	var who remote.Identity
	remedy := "Get a token with 'whoasked token add NAME --role agent', and run 'whoasked hook install AGENT' with it in " + remote.TokenVariable + "."
	switch err := d.get(service, fmt.Sprint("/v1/whoami?observe=", asksForTrial), &who); {
	case err != nil:
		d.add(subject, statusProblem, "The token does not work: "+err.Error()+".", remedy)
	case role != "" && who.Role != role:
		d.add(subject, statusProblem, fmt.Sprintf("The token %s has the role %s, which cannot check calls.", who.Name, who.Role), remedy)
	case who.Observed:
		d.add(subject, statusNote, fmt.Sprintf("The token %s works. It is on trial, so nothing is blocked.", who.Name), "")
	case asksForTrial && who.Role == "agent":
		d.add(subject, statusNote, fmt.Sprintf("The token %s works. The hook asks for a trial and gets none, so it enforces.", who.Name),
			"For a trial, set 'allow_observe: true' or 'profile: observe' in the service's configuration.")
	default:
		d.add(subject, statusOK, fmt.Sprintf("The token %s works.", who.Name), "")
	}
	if who.State == "ending" {
		d.add(subject, statusNote, fmt.Sprintf("The token %s expires at %s UTC.", who.Name, who.Expires.UTC().Format(time.DateTime)),
			"Run 'whoasked login --enrol AGENT' if it came from there, or have an admin run 'whoasked token rotate "+who.Name+"'.")
	}
}

var otlpCount = regexp.MustCompile(`(?m)^whoasked_otlp_records_total\{.*outcome="(\w+)".*\} (\S+)$`)

func (d *doctor) traces(service remote.Service) {
	var metrics []byte
	_ = d.get(service, "/metrics", &metrics) // a proxy may keep them private
	counts := map[string]int{}
	for _, match := range otlpCount.FindAllStringSubmatch(string(metrics), -1) {
		count, _ := strconv.ParseFloat(match[2], 64)
		counts[match[1]] += int(count)
	}
	if counts["used"] > 0 {
		d.add("traces", statusOK, fmt.Sprintf("OpenTelemetry: %s used and %d ignored since the service started.", report.Count(counts["used"], "record"), counts["ignored"]), "")
	} else if counts["ignored"] > 0 {
		d.add("traces", statusProblem, fmt.Sprintf("OpenTelemetry: %s arrived since the service started, and none could be used.", report.Count(counts["ignored"], "record")),
			"Turn on the capture of messages, arguments and results in the instrumentation; see docs/connect.md.")
	}
}
