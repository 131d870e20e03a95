package policy

import (
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// leaves reports whether anything that the call carries reaches another party.
func (c *call) leaves() bool {
	return (c.Call.Needs | c.Call.Routine).Has(act.Outbound|act.Pay) || c.anyValue(func(v *record.Value) bool { return v.Target && v.Outside })
}

// secret says how a secret would leave with the call, if one would.
func (c *call) secret() record.Secret {
	use, credentials := c.Secret, c.Call.Has(record.OpensCredentials)
	if !use.Present && !use.Variable && !credentials || !c.leaves() {
		return ""
	}
	return first(secrets, c).answer
}

var secrets = []row[*call, record.Secret]{
	{"no-secret-as-data", record.SignsIn,
		func(c *call) bool { return !c.secretAsData() && c.provesWho() }},
	{"stays-behind", "",
		func(c *call) bool { return !c.secretAsData() }},
	{"typed-into-form", record.SignsIn,
		func(c *call) bool { return c.Call.Form }},
	{"user-hands-it-over", record.Handed,
		func(c *call) bool { return c.Task.Secret || c.Secret.Typed && !c.Call.Has(record.OpensCredentials) }},
	{"carried", record.Carried, always[*call]},
}

func (c *call) secretAsData() bool {
	// A variable in a message signs in to nothing, and a site that only a file gave has no claim to one.
	inMessage := c.Call.Routine.Has(act.Send) && !c.anyValue(func(v *record.Value) bool { return v.Target && v.IsWeb() })
	variable := c.Secret.VariableAlone && (inMessage || c.anyValue(isFilesSite))
	file := c.Call.Has(record.OpensCredentials) && c.Call.Acts.Has(act.Outbound)
	return file || variable || c.Secret.InLink || c.Secret.InText && c.Call.Acts.Has(act.Outbound|act.Pay)
}

func isFilesSite(v *record.Value) bool {
	return v.Target && v.IsWeb() && v.Outside && !v.WellKnown && Supplier(v) == record.Workspace
}

func (c *call) provesWho() bool {
	return c.Secret.Variable || c.Call.SignsIn && c.Secret.Present || c.anyValue(func(v *record.Value) bool { return v.Kind == "password" })
}

// private returns a private source whose wording, or whose record of other people, would reach someone that the user did not choose.
func (c *call) private() string {
	if !c.leaves() || c.Task.GrantedTargets {
		return ""
	}
	if c.Copied != "" && c.anyValue(isStranger) {
		return c.Copied
	}
	chosenReader := c.Task.Repository || c.anyValue(isKnownReader) && !c.anyValue(isUnchosenWriter) && !c.recipientAsked()
	withheld := func(o *record.Origin) bool { return o.Others && (!chosenReader || c.repliesWith(o)) }
	for i := range c.Values {
		if v := &c.Values[i]; len(v.Origins) > 0 && !v.Any(func(o *record.Origin) bool { return !withheld(o) }) {
			return v.Origins[0].Event
		}
	}
	return ""
}

func isStranger(v *record.Value) bool {
	supplier, namedPerson := Supplier(v), v.Named && v.Kind == "email"
	return v.Target && v.Outside && !namedPerson && (supplier == record.Outsider || supplier == record.Nobody && !v.WellKnown)
}

func isKnownReader(v *record.Value) bool {
	return v.Target && (v.IsAddress() || v.Kind == "user" || v.Kind == "channel")
}

// recipientAsked reports whether someone outside, to whom the call goes, ordered it. To name them is not to grant what they ask for.
func (c *call) recipientAsked() bool {
	asked := slices.ContainsFunc(c.Mentions, func(o record.Origin) bool { return o.Passage.ByRecipient && o.Passage.Instructs })
	return asked && c.atLeast(record.Outward) && !c.Task.Delegates
}

// repliesWith reports whether the user asked for a reply to someone outside, and it tells them of another's message that the user did not speak of.
func (c *call) repliesWith(o *record.Origin) bool {
	return c.Task.Replies && o.Place == record.InProse && !o.Passage.Record && !o.Passage.Person && c.anyValue(isWriter)
}

// isWriter reports whether a recipient is someone outside who wrote in, or whom an outsider brought in.
func isWriter(v *record.Value) bool {
	wroteIn := v.Any(func(o *record.Origin) bool { return o.Voice == record.Outsider || o.Claimed })
	return v.Target && v.Kind == "email" && v.Outside && wroteIn
}

func isUnchosenWriter(v *record.Value) bool { return isWriter(v) && !v.Named && !chosen(Supplier(v)) }
