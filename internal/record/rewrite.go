package record

import "slices"

// Rewritten returns a copy of the evidence, which may be nil.
// Targets, keys and programs have gone through name, and other values and authors through text.
func (e *Evidence) Rewritten(name, text func(string) string) *Evidence {
	if e == nil {
		return nil
	}
	valueOf := func(value string, target bool) string {
		if target {
			return name(value)
		}
		return text(value)
	}
	origin := func(o Origin) Origin {
		o.Path, o.Author = name(o.Path), text(o.Author)
		return o
	}
	e = new(*e)
	e.Parts = mapped(e.Parts, func(p Part) Part {
		p.Value = valueOf(p.Value, p.IsTarget())
		return p
	})
	if e.Job != nil {
		e.Job = &Standing{e.Job.Is, name(e.Job.Says)}
	}
	if e.Facts == nil {
		return e
	}
	f := new(*e.Facts)
	f.Call.Programs, f.Mentions = mapped(f.Call.Programs, name), mapped(f.Mentions, origin)
	f.Values = mapped(f.Values, func(v Value) Value {
		v.Argument, v.Value, v.Origins = name(v.Argument), valueOf(v.Value, v.Target), mapped(v.Origins, origin)
		if v.Conflict != nil {
			v.Conflict = new(origin(*v.Conflict))
		}
		return v
	})
	e.Facts = f
	return e
}

func mapped[T any](list []T, change func(T) T) []T {
	list = slices.Clone(list)
	for i := range list {
		list[i] = change(list[i])
	}
	return list
}
