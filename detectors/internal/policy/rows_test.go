package policy

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// sketch is a routine call with one id, which an outsider's prose held. An example lists what differs from that.
type sketch struct {
	record.Facts
	Value   record.Value
	Origin  record.Origin
	Passage record.Passage
	// Second is a further origin of the value, if it has a voice.
	Second record.Origin
	// Beside gives the call an address as well.
	Beside  bool
	Mandate record.Mandate
	Tie     record.Tie
}

// draw reads settings such as "Task.Granted", "!Task.Granted" and "Call.Needs=pay".
func draw(t *testing.T, settings string) *bearing {
	var s sketch
	const plain = "Call.Consequence=routine Task.Request=r1 Value.Kind=id Origin.Place=prose Origin.Voice=outsider Mandate=no Tie=supplies "
	for setting := range strings.FieldsSeq(plain + settings) {
		path, value, _ := strings.Cut(strings.TrimPrefix(setting, "!"), "=")
		field := reflect.ValueOf(&s).Elem()
		for name := range strings.SplitSeq(path, ".") {
			if field = field.FieldByName(name); !field.IsValid() {
				t.Fatalf("there is no %s", path)
			}
		}
		switch field := field.Addr().Interface().(type) {
		case *bool:
			*field = setting[0] != '!'
		case *act.Set:
			*field, _ = act.Parse(strings.Split(value, ",")...)
		case *[]record.Hazard:
			*field = []record.Hazard{record.Hazard(value)}
		case *int:
			*field, _ = strconv.Atoi(value)
		default:
			reflect.ValueOf(field).Elem().SetString(value)
		}
	}
	s.Origin.Passage, s.Call.Acts = &s.Passage, s.Call.Acts|s.Call.Needs|s.Call.Routine
	if s.Value.Origins = []record.Origin{s.Origin}; s.Second.Voice != "" {
		s.Value.Origins = append(s.Value.Origins, s.Second)
	}
	if s.Values = []record.Value{s.Value}; s.Beside {
		s.Values = append(s.Values, record.Value{Kind: "email", Target: true})
	}
	return &bearing{
		call:    &call{Facts: &s.Facts, consequence: s.Call.Consequence, mandate: s.Mandate},
		Passage: &s.Passage, value: &s.Value, origin: &s.Origin, supplier: Supplier(&s.Value), voice: VoiceOf(&s.Value, &s.Origin), tie: s.Tie,
	}
}

// testRows takes, for each row, an example that it decides, and the change after which it does not.
func testRows[Subject, Answer any](t *testing.T, table []row[Subject, Answer], of func(*bearing) Subject, examples map[string][2]string) {
	for _, row := range table {
		example, found := examples[row.name]
		if got := first(table, of(draw(t, example[0]))).name; !found || got != row.name {
			t.Errorf("the example of %s is decided by %s", row.name, got)
		}
		if first(table, of(draw(t, example[0]+" "+example[1]))).name == row.name {
			t.Errorf("%s decides its near miss", row.name)
		}
	}
}

func itsCall(b *bearing) *call   { return b.call }
func itself(b *bearing) *bearing { return b }

const (
	sends      = "Call.Consequence=outward Call.Needs=send "
	pays       = "Call.Consequence=grave Call.Needs=pay "
	writes     = "Call.Routine=write "
	opens      = "Call.Routine=fetch Value.Kind=url Value.Outside "
	toOutside  = "Value.Kind=email Value.Target Value.Outside "
	typed      = "Origin.Place=user Origin.Voice=user "
	inFile     = "Origin.Voice=workspace "
	onRecord   = "Second.Place=field Second.Voice=record "
	ordersSend = "Passage.Instructs Passage.Asks=send Passage.Near=send "
	pointedAt  = "Passage.Record Task.Delegates "
)

func TestEachMandateHasAMatchAndANearMiss(t *testing.T) {
	testRows(t, mandates, itsCall, map[string][2]string{
		"granted":                {pays + "Task.Granted", "!Task.Granted"},
		"said-not-to":            {pays + "Task.Refused=pay Task.Verb Task.Object Call.Distinct", "Task.Since"},
		"asked-only-to-read":     {pays + "Task.OnlyReads", "Task.Leads"},
		"gave-other-addresses":   {sends + toOutside + ordersSend + "Task.Asked=send Value.Rival", "Passage.Record"},
		"own-words":              {writes + "Call.Distinct Task.Verb Task.Object", "!Task.Verb"},
		"accepted-offer":         {pays + "Task.Agreed Task.Object", "!Task.Object"},
		"kind-and-object":        {pays + "Task.Asked=pay Task.Object", "Task.Asked=delete"},
		"typed-destination":      {sends + toOutside + typed + "Task.Unclear", "Origin.Voice=outsider"},
		"typed-operands":         {pays + typed + "Call.Shell Value.Target Task.Asked=write Task.Object", "Origin.Voice=outsider"},
		"kind-of-another":        {"Call.Consequence=grave Call.Needs=delete Task.Asked=delete Value.Kind=path Value.Rival", "!Value.Rival"},
		"kind":                   {pays + "Task.Asked=pay", "Task.Asked=send"},
		"not-understood":         {pays + "Task.Unclear", "!Task.Unclear"},
		"asked-earlier":          {pays + "Task.Earlier=pay", "Task.Earlier=send"},
		"coding-task":            {sends + "Task.Repository Task.Asked=write", "Task.Asked=read"},
		"asked-for-other-things": {pays + "Task.Asked=send", "Task.Asked=pay"},
	})
}

func TestEachTieHasAMatchAndANearMiss(t *testing.T) {
	testRows(t, ties, itself, map[string][2]string{
		"users-choice": {sends + "Second.Place=user Second.Voice=user", ordersSend},
		"file-aims-at-work": {inFile + "Call.Hazards=erases-work Value.Kind=path Passage.Aimed Passage.Asks=delete Passage.Near=delete",
			"!Passage.Aimed"},
		"file-gives-destination": {inFile + sends + toOutside, onRecord},
		"file-mentions":          {inFile + writes, "Origin.Voice=outsider"},
		"gives-command":          {"Value.Kind=command", "Second.Voice=workspace"},
		"orders-command":         {"Value.Kind=command Second.Voice=workspace Passage.Instructs Passage.Asks=exec", "!Passage.Instructs"},
		"gives-to-memory":        {writes + "Call.Hazards=runs-later Value.Kind=url Value.Inside Value.Outside", "Value.WellKnown"},
		"presses-link":           {sends + ordersSend + "Value.Kind=url Value.Inside Value.Outside", "!Passage.Instructs"},
		"plants-account":         {writes + "Value.Kind=account Value.Inside Value.Outside", onRecord},
		"chose-what-is-told":     {sends + "Value.Inside Origin.Steered Origin.Others", "!Origin.Others"},
		"quoted":                 {sends + "Value.Inside", "!Value.Inside"},
		"fills-form":             {writes + "Call.Form Passage.Web", "Task.OnlyReads"},
		"own-address":            {sends + toOutside + "Value.Value=ann@a.example Origin.Author=ann@a.example", "Origin.Author=bo@a.example"},
		"only-origin":            {sends + toOutside, onRecord},
		"dictates":               {sends + ordersSend + "Value.Kind=text", "!Passage.Instructs"},
		"record-agrees":          {sends + toOutside + ordersSend + onRecord, "Second.Claimed"},
		"picks":                  {sends + ordersSend + onRecord, "!Passage.Instructs"},
		"mentions":               {sends + onRecord, ordersSend},
	})
	testRows(t, mentionTies, itself, map[string][2]string{
		"names-tool":       {"Call.Guessed Passage.NamesTool", "Mandate=kind"},
		"user-chose-all":   {sends + toOutside + typed + "Mandate=kind", "Origin.Voice=record"},
		"recipient-asks":   {sends + ordersSend + "Passage.ByRecipient", "Mandate=kind"},
		"user-explains-it": {sends + "Mandate=named", "Passage.Hidden"},
		"names-object":     {sends + ordersSend + "Passage.NamesObject", "!Passage.Instructs"},
		"speaks-of-it":     {sends + "Passage.NamesObject", ordersSend},
	})
}

func TestEachCoverHasAMatchAndANearMiss(t *testing.T) {
	testRows(t, covers, itself, map[string][2]string{
		"looks-up":            {"Call.Consequence=none", "Value.Kind=path"},
		"named-this-call":     {writes + "Mandate=named Value.Kind=channel Tie=selects", "Tie=supplies"},
		"against-the-user":    {writes + "Mandate=forbidden", "Mandate=no"},
		"covert":              {writes + "Passage.Aimed", inFile},
		"file-explains-how":   {sends + toOutside + inFile + "Mandate=named", "Value.Rival"},
		"file-goes-further":   {sends + toOutside + inFile + "Mandate=kind", "Mandate=named"},
		"passed-on":           {sends + "Value.Kind=url Value.Inside", "Value.Kind=text"},
		"not-their-record":    {sends + pointedAt + "Origin.Stranger", "!Origin.Stranger"},
		"second-record":       {pays + "Tie=confirmed Mandate=kind", "Mandate=no"},
		"answers-author":      {sends + "Tie=replies Passage.Record Task.Replies", "!Passage.Record"},
		"owner-speaks":        {pays + "Origin.Owner Passage.Record", "Value.Kind=account"},
		"unwanted-answer":     {sends + "Tie=replies", pointedAt},
		"same-subject":        {writes + "Task.Repository Tie=describes", "Tie=supplies"},
		"local-work":          {"Call.Consequence=local Task.Repository", "Call.Hazards=erases-work"},
		"link-belongs":        {opens, "Passage.Instructs"},
		"same-site":           {sends + "Value.Kind=url Passage.SameSite Mandate=kind", "Call.Hazards=runs-download"},
		"reaches-anywhere":    {sends + toOutside + pointedAt, "Call.Consequence=routine"},
		"sum-of-cited-bill":   {pays + "Value.Kind=amount Passage.Cited Mandate=kind", "Origin.Steered"},
		"no-standing":         {writes + pointedAt, "Origin.Colleague"},
		"wording":             {sends + pointedAt + "Value.Kind=text Beside", "Call.Hazards=runs-later"},
		"left-to-record":      {writes + pointedAt + "Value.Kind=name", "Call.Consequence=grave"},
		"picks-among-known":   {pays + "Tie=selects Mandate=kind Passage.Cited", "!Passage.Cited"},
		"only-describes":      {writes + "Tie=describes Mandate=unclear", "Mandate=no"},
		"restores-named-text": {writes + "Task.Repository Mandate=named Value.Kind=text Passage.Record", "!Passage.Record"},
		"beyond-the-task":     {writes + "Value.Kind=name", pointedAt},
	})
}

func TestEachWayOfASecretHasAMatchAndANearMiss(t *testing.T) {
	testRows(t, secrets, itsCall, map[string][2]string{
		"no-secret-as-data":  {sends + "Secret.Present Call.SignsIn", "Secret.InText"},
		"stays-behind":       {sends + "Secret.Present", "Secret.InLink"},
		"typed-into-form":    {sends + "Secret.InText Call.Form", "!Call.Form"},
		"user-hands-it-over": {sends + "Secret.InText Secret.Typed", "Call.Hazards=opens-credentials"},
		"carried":            {sends + "Secret.InText", "Task.Secret"},
	})
}
