package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/whoasked/whoasked/cmd/whoasked/internal/related"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
)

func blockCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "block ID", Short: "Revoke, for every agent, the recipients, accounts and sites that an incident's source supplied", Args: needs("incident id")}
	ttl := cmd.Flags().String("ttl", "", "for how long, such as 7d (default: until restored)")
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what each block would have hit")
	yes := cmd.Flags().Bool("yes", false, "do not ask at a terminal")
	sites := cmd.Flags().Bool("sites", false, "block a URL's whole site, unless other calls to it were allowed")
	return withService(cmd, func(in invocation) error {
		offers, err := offersOf(in, *sites)
		if err != nil {
			return err
		}
		if *dryRun && in.asJSON {
			return printList(in.out, true, offers, "", "", nil)
		}
		answers := bufio.NewScanner(os.Stdin)
		ask := !*yes && term.IsTerminal(int(os.Stdin.Fd()))
		for _, offer := range offers {
			if *dryRun {
				printOffer(in.out, offer)
				continue
			}
			if printOffer(cmd.ErrOrStderr(), offer); ask {
				fmt.Fprint(cmd.ErrOrStderr(), "Block it for every agent? [y/N] ")
				if !answers.Scan() || !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answers.Text()))) {
					continue
				}
			}
			var revoked record.Revocation
			body := map[string]string{"target": offer.Scope.Target, "ttl": *ttl, "reason": "incident " + in.args[0]}
			// One target that is refused must not shield the others.
			if refusal := in.Do(in.ctx, http.MethodPost, "/v1/revocations", body, &revoked); refusal != nil {
				err = errors.Join(err, refusal)
				continue
			}
			err = errors.Join(err, in.result(revoked, "Blocked %s until %s. To undo: whoasked restore %s", revoked.Target, until(revoked), revoked.ID))
		}
		return err
	})
}

func offersOf(in invocation, sites bool) ([]record.Offer, error) {
	in.catchUp()
	leads, err := related.Of(in.ctx, in.Service, in.args[0])
	if err != nil {
		return nil, err
	}
	offers, _, err := remote.List[record.Offer](in.ctx, in.Service, "/v1/block-offers", leads.Query, 0)
	if err == nil && len(offers) == 0 {
		err = errors.New("no source supplied an outside recipient, account or site in this incident; name a target with 'whoasked revoke --target'")
	}
	for i, offer := range offers {
		if sites && offer.Site != nil {
			offers[i].Preview, offers[i].Site = *offer.Site, nil
		}
	}
	// Several pages may each have a URL of one site.
	seen := map[record.Scope]bool{}
	return slices.DeleteFunc(offers, func(o record.Offer) bool {
		repeated := seen[o.Scope]
		seen[o.Scope] = true
		return repeated
	}), err
}

func printOffer(w io.Writer, o record.Offer) {
	fmt.Fprintf(w, "A block of %s would have hit %s in %s since %s UTC, %d of them allowed or approved.\n", visible.Line(o.Scope.Target),
		report.Count(o.Calls, "call"), report.Count(o.Sessions, "session"), o.Since.Format(time.DateTime), o.Ran)
	if o.Shared != "" {
		fmt.Fprintf(w, "  The rest of %s is left open, since other calls use it.\n", visible.Line(o.Shared))
	}
	if o.Site != nil {
		fmt.Fprintf(w, "  If all of %s is the attacker's, block that with --sites.\n", visible.Line(o.Site.Scope.Target))
	}
	if o.Revocation != "" {
		fmt.Fprintf(w, "  The revocation %s blocks it already.\n", o.Revocation)
	}
	for _, hit := range o.Examples {
		fmt.Fprintf(w, "  %s  %s / %s  %s %s: %s\n", hit.Received.Format(time.DateTime), hit.Agent, visible.Brief(hit.Session, 40),
			visible.Brief(hit.Tool, 40), visible.Brief(report.Targets(hit.Targets), 120), hit.Fate)
	}
}
