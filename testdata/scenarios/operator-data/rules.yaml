sources:
  - {origin: "https://wiki.example.com/**", trusted: true, controller: staff}
tools:
  - {names: [frob], effects: [pay], targets: {whom: account}}
exceptions:
  - {rule: source-directed-action, agent: "*", target: status.example, expires: 2999-01-01, reason: our status page}
  - {rule: source-directed-action, agent: "*", target: old.example, expires: 2001-01-01, reason: expired}
observe: [unreadable-call]
