package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
)

func configFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("config", "", "the configuration file")
}

// policyFlag is for commands that judge without a service. Unless the
// configuration names a keyring, placeholders are keyed anew on each run.
func policyFlag(cmd *cobra.Command) func() (*policy.Policy, error) {
	file := configFlag(cmd)
	return func() (*policy.Policy, error) {
		settings, err := config.Load(*file)
		if err != nil {
			return nil, err
		}
		keys := keyring.New()
		if settings.Keyring != "" {
			if keys, err = keyring.Load(settings.Keyring); err != nil {
				return nil, err
			}
		}
		return policy.Load(settings, keys)
	}
}

// parent is a command that only holds others, and refuses a name that is none of them.
func parent(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func rulesCommand() *cobra.Command {
	test := &cobra.Command{Use: "test [FILE...]", Short: "Run the examples of your rules, from files, folders or the configuration"}
	asJSON, file := jsonFlag(test), configFlag(test)
	test.RunE = func(cmd *cobra.Command, paths []string) error {
		settings, err := config.Load(*file)
		if err != nil {
			return err
		}
		if len(paths) > 0 {
			settings.Rules = paths
		}
		if len(settings.Rules) == 0 {
			return errors.New("name a rules file or folder, or a --config that lists some under \"rules\"")
		}
		rules, err := policy.Load(settings, keyring.New())
		if err != nil {
			return err
		}
		return printRuleResults(cmd.OutOrStdout(), *asJSON, rules.Engine.TestRules())
	}
	return parent("rules", "Work with your own rules", test)
}

func printRuleResults(w io.Writer, asJSON bool, results []detectors.RuleResult) error {
	type row struct {
		File    string `json:"file"`
		Rule    string `json:"rule"`
		Example string `json:"example"`
		Error   string `json:"error,omitzero"`
	}
	var rows []row
	for _, result := range results {
		rows = append(rows, row{File: result.File, Rule: result.Rule, Example: result.Example})
		if result.Err != nil {
			rows[len(rows)-1].Error = result.Err.Error()
		}
	}
	err := printList(w, asJSON, rows, "The rules load, and have no examples.", "RESULT FILE RULE EXAMPLE", func(r row) []string {
		if r.Error != "" {
			return []string{"FAIL", r.File, r.Rule, r.Example + ": " + r.Error}
		}
		return []string{"ok", r.File, r.Rule, r.Example}
	})
	if err == nil && slices.ContainsFunc(rows, func(r row) bool { return r.Error != "" }) {
		return errFound
	}
	return err
}

// checkExceptions refuses those that can never match, and warns of those that may surprise.
func checkExceptions(warnings io.Writer, exceptions []record.Exception) (err error) {
	for _, e := range exceptions {
		name := visible.Line(fmt.Sprintf("%s: the exception %q", e.File, e.Reason))
		switch {
		case e.Flaw != "":
			err = errors.Join(err, fmt.Errorf("%s can never match: %s", name, e.Flaw))
		case !time.Now().Before(e.Ends):
			err = errors.Join(err, fmt.Errorf("%s can never match: it expired on %s; extend it or remove it", name, e.Expires))
		case e.EndsSoon(time.Now()):
			fmt.Fprintf(warnings, "Warning: %s expires on %s.\n", name, e.Expires)
		case e.OnlyWithoutTargets():
			fmt.Fprintf(warnings, "Warning: %s covers only findings without a target. To cover others, give a target, a tool or when.\n", name)
		}
	}
	return err
}

func configCommand() *cobra.Command {
	check := &cobra.Command{Use: "check [FILE]", Short: "Check a configuration, its rules, secrets and certificates", Args: cobra.MaximumNArgs(1)}
	asJSON, file := jsonFlag(check), configFlag(check)
	check.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			*file = args[0]
		}
		if *file == "" {
			return errors.New("name the configuration file to check")
		}
		settings, err := config.Load(*file)
		if err != nil {
			return err
		}
		rules, err := policy.Load(settings, keyring.New())
		if err != nil {
			return err
		}
		if err := checkExceptions(cmd.ErrOrStderr(), rules.Engine.Exceptions()); err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]any{"ok": true, "policy": rules.Digest})
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: profile %s, capture %s, %s, policy %s\n",
			visible.Line(*file), settings.Profile, settings.Capture, report.Count(len(settings.Alerts), "alert receiver"), rules.Digest)
		return err
	}
	return parent("config", "Work with the configuration", check)
}
