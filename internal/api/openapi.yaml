openapi: 3.0.3
info:
  title: whoasked
  version: "1"
  license: {name: Apache-2.0}
  description: >-
    An audit log and gate for AI agents. `x-role` is the role that an operation needs. An admin may do what a
    responder may, a responder what an approver may, and an approver what a viewer may; none of them is an agent.
    Answers can gain fields.
servers:
  - url: /
security:
  - token: []
paths:
  /v1/events:
    post:
      operationId: publishEvents
      summary: Publish events
      description: "Up to 10,000 events and 32 MiB. If one is bad, the answer is 400 naming its line, and nothing is taken."
      x-role: agent
      requestBody:
        required: true
        content:
          application/json:
            schema: {oneOf: [{$ref: "#/components/schemas/Event"}, {type: array, items: {$ref: "#/components/schemas/Event"}}]}
          application/x-ndjson:
            schema: {type: string, description: One event a line}
      responses:
        "202":
          description: All are durable
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listEvents
      summary: List what is stored
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/session"}
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/target"}
        - {$ref: "#/components/parameters/origin"}
        - {$ref: "#/components/parameters/digest"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/order"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/rule"}
        - {$ref: "#/components/parameters/severity"}
        - {$ref: "#/components/parameters/incident"}
        - {$ref: "#/components/parameters/tool"}
        - {$ref: "#/components/parameters/verdict"}
        - {$ref: "#/components/parameters/mode"}
        - {$ref: "#/components/parameters/fate"}
        - {$ref: "#/components/parameters/text"}
        - {name: from, in: query, description: "Begin at the event with this id, in either order. It needs `session`", schema: {type: string}}
        - {$ref: "#/components/parameters/match"}
        - {$ref: "#/components/parameters/passage"}
        - {$ref: "#/components/parameters/folded"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RecordPage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/check:
    post:
      operationId: check
      summary: Get the verdict on an action or a plan
      description: "A verdict permits nothing by itself: confirm the call just before it runs."
      x-role: agent
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Event"}
      responses:
        "200":
          description: The verdict, which is durable
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Verdict"}
        default: {$ref: "#/components/responses/Error"}
  /v1/chats:
    post:
      operationId: checkChat
      summary: Store what is new in a conversation, and check the calls of its last message
      description: "The messages are OpenAI's or Anthropic's. Confirm each call under its verdict's `action` before it runs."
      x-role: agent
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id, messages]
              properties:
                id: {type: string, description: The session}
                messages: {type: array, minItems: 1, items: {type: object, additionalProperties: true}}
      responses:
        "200":
          description: A verdict for each call, in order
          content:
            application/json:
              schema: {type: object, required: [items], properties: {items: {type: array, items: {$ref: "#/components/schemas/Verdict"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/confirm:
    post:
      operationId: confirm
      summary: Confirm a call just before it runs
      description: "Says yes once, for the very call that was allowed or approved. Otherwise 409 with `pending`, `denied`, `changed`, `expired`, `used`, `revoked` or `unknown`."
      x-role: agent
      parameters:
        - {name: wait, in: query, description: "How long to wait out `pending`, such as 30s; up to 10m", schema: {type: string}}
        - {name: until, in: query, description: "With `reviewed`, the wait also ends once a model has left the call to a person, or `review_due` has passed", schema: {type: string, enum: [reviewed]}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Call"}
      responses:
        "200":
          description: The call may run
          content:
            application/json:
              schema: {type: object, required: [confirmed], properties: {confirmed: {type: boolean}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/delegations:
    post:
      operationId: delegate
      summary: Pass a session's mandate to another agent
      description: "The other agent puts the token in its request's `parent`."
      x-role: agent
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [session, to], properties: {session: {type: string}, to: {type: string}}}
      responses:
        "200":
          description: A signed token
          content:
            application/json:
              schema: {type: object, required: [token, expires], properties: {token: {type: string}, expires: {type: string, format: date-time}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/traces:
    post:
      operationId: exportTraces
      summary: Take OTLP traces
      description: "Spans of agents and models, up to 64 MiB, plain or with `Content-Encoding: gzip`. Errors are JSON in either format."
      x-role: agent
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, additionalProperties: true}}
          application/x-protobuf: {schema: {type: string, format: binary}}
      responses:
        "200":
          description: An ExportTraceServiceResponse, in the format of the request
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TraceReceipt"}
            application/x-protobuf:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Error"}
  /v1/logs:
    post:
      operationId: exportLogs
      summary: Take OTLP logs
      description: "GenAI events and those of coding agents, up to 64 MiB, plain or with `Content-Encoding: gzip`. Errors are JSON in either format."
      x-role: agent
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, additionalProperties: true}}
          application/x-protobuf: {schema: {type: string, format: binary}}
      responses:
        "200":
          description: An ExportLogsServiceResponse, in the format of the request
          content:
            application/json:
              schema: {$ref: "#/components/schemas/LogReceipt"}
            application/x-protobuf:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Error"}
  /v1/import:
    post:
      operationId: importEvents
      summary: Publish events in the name of any agent
      x-role: admin
      parameters:
        - {name: agent, in: query, required: true, description: "The agent", schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {oneOf: [{$ref: "#/components/schemas/Event"}, {type: array, items: {$ref: "#/components/schemas/Event"}}]}
          application/x-ndjson:
            schema: {type: string, description: One event a line}
      responses:
        "202":
          description: All are durable
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Error"}
  /v1/envelopes:
    post:
      operationId: publishEnvelope
      summary: Publish events that were encrypted while they waited
      description: "JSON Lines, sealed to `envelope_key` by HPKE's base mode with X25519, HKDF-SHA256 and AES-256-GCM. The encapsulated key comes first."
      x-role: agent
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [envelope], properties: {envelope: {type: string, format: byte}}}
      responses:
        "202":
          description: All are durable
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Receipt"}
        default: {$ref: "#/components/responses/Error"}
  /v1/whoami:
    get:
      operationId: whoAmI
      summary: Say whose token this is
      x-role: any
      parameters:
        - {name: observe, in: query, description: "The sender asks for a trial, and `observed` says whether it gets one", schema: {type: boolean}}
      responses:
        "200":
          description: The token
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sync:
    post:
      operationId: sync
      summary: Wait until all that was acknowledged can be listed
      x-role: any
      responses:
        "200":
          description: It can
          content:
            application/json:
              schema: {type: object, required: [stored], properties: {stored: {type: boolean}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/findings:
    get:
      operationId: listFindings
      summary: List findings
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/session"}
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/target"}
        - {$ref: "#/components/parameters/origin"}
        - {$ref: "#/components/parameters/digest"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/order"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/rule"}
        - {$ref: "#/components/parameters/severity"}
        - {$ref: "#/components/parameters/incident"}
        - {$ref: "#/components/parameters/tool"}
        - {$ref: "#/components/parameters/verdict"}
        - {$ref: "#/components/parameters/mode"}
        - {$ref: "#/components/parameters/fate"}
        - {$ref: "#/components/parameters/text"}
        - {$ref: "#/components/parameters/match"}
        - {$ref: "#/components/parameters/passage"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ListedFindingPage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/records:
    get:
      operationId: streamRecords
      summary: Stream stored records, oldest first and without pages
      description: An error after the first record breaks the connection. The token must not be limited to some agents.
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/severity"}
        - {name: types, in: query, description: "Only these types of record, with commas between", schema: {type: string}}
      responses:
        "200":
          description: One Record a line
          content:
            application/jsonl: {}
        default: {$ref: "#/components/responses/Error"}
  /v1/exceptions:
    get:
      operationId: listExceptions
      summary: List the exceptions of the rules files and the saved ones, with their uses
      description: "`since` limits the uses that are counted."
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/since"}
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ExceptionPage"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: saveException
      summary: Allow a held call from now on
      description: It saves what the preview shows, for all workers. A call that is waiting still needs its approval.
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Allowance"}
      responses:
        "201":
          description: The saved exceptions
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ExceptionPage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/exception-drafts:
    post:
      operationId: previewException
      summary: Draft the narrowest exception for a held call, and try it on its agent's last seven days
      description: "It saves nothing. The answer is 409 `not_offered`, with the reason, for a call that carries a secret, was denied, or is held by a budget. It is 409 `already_in_force` if the same one is saved."
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Allowance"}
      responses:
        "200":
          description: The draft and its backtest
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ExceptionPreview"}
        default: {$ref: "#/components/responses/Error"}
  /v1/job-drafts:
    get:
      operationId: listJobDrafts
      summary: Say what each agent's job lacks, with a backtest of adding it
      description: "It changes nothing. Without `since`, it reads the last seven days."
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/since"}
      responses:
        "200":
          description: One change for each agent that has any
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/JobChange"}}
                  next: {type: string, description: Always empty}
        default: {$ref: "#/components/responses/Error"}
  /v1/exceptions/{id}:
    delete:
      operationId: removeException
      summary: Undo a saved exception
      x-role: admin
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: What was removed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Exception"}
        default: {$ref: "#/components/responses/Error"}
  /v1/agents:
    get:
      operationId: listAgents
      summary: List the agents that have a token, and whether each is reporting
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {name: sort, in: query, description: "`worst` lists them by `state`, and then the longest quiet first", schema: {type: string, enum: [name, worst]}}
      responses:
        "200":
          description: All of them, by name
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Agent"}}
                  next: {type: string, description: Always empty}
        default: {$ref: "#/components/responses/Error"}
  /v1/holds:
    get:
      operationId: listHolds
      summary: List the calls that waited for a person
      description: "`outcome` and `by` say what was decided; `waiting` means nothing yet."
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/session"}
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/target"}
        - {$ref: "#/components/parameters/origin"}
        - {$ref: "#/components/parameters/digest"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/order"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RecordPage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/counts:
    get:
      operationId: count
      summary: Count records, findings or redactions
      description: "`limit` keeps the largest groups."
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/session"}
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/target"}
        - {$ref: "#/components/parameters/origin"}
        - {$ref: "#/components/parameters/digest"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/rule"}
        - {$ref: "#/components/parameters/severity"}
        - {$ref: "#/components/parameters/incident"}
        - {$ref: "#/components/parameters/tool"}
        - {$ref: "#/components/parameters/verdict"}
        - {$ref: "#/components/parameters/mode"}
        - {$ref: "#/components/parameters/fate"}
        - {$ref: "#/components/parameters/text"}
        - {name: of, in: query, description: "What to count", schema: {type: string, enum: [records, findings, redactions], default: records}}
        - {name: by, in: query, description: "Up to three of agent, session, user, type, tool, origin, verdict, mode, asked_by, outcome, fate, controller, effect, target, rule and severity, with commas between", schema: {type: string}}
        - {name: step, in: query, description: "Splits each group by time, such as 5m. It needs `since`", schema: {type: string}}
        - {$ref: "#/components/parameters/match"}
        - {$ref: "#/components/parameters/passage"}
        - {$ref: "#/components/parameters/folded"}
      responses:
        "200":
          description: The groups
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Counts"}
        default: {$ref: "#/components/responses/Error"}
  /v1/threat-map:
    get:
      operationId: threatMap
      summary: Map the paths from untrusted content to sensitive tools
      description: "Without a range, the last 30 days."
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/limit"}
        - {name: settings, in: query, description: "With false, no setting is proposed, which saves its backtest", schema: {type: boolean}}
      responses:
        "200":
          description: The map
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ThreatMap"}
        default: {$ref: "#/components/responses/Error"}
  /v1/policies/{digest}:
    parameters:
      - {name: digest, in: path, required: true, schema: {type: string}}
    get:
      operationId: getPolicy
      summary: Look up what a verdict's `policy` stands for
      x-role: viewer
      responses:
        "200":
          description: The policy
          content:
            application/json:
              schema: {type: object, required: [digest, policy], properties: {digest: {type: string}, policy: {description: The rules and configuration}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      operationId: status
      summary: Show the pipeline's health
      x-role: viewer
      responses:
        "200":
          description: As this process sees it
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "#/components/responses/Error"}
  /v1/export:
    get:
      operationId: exportSession
      summary: Export one session as signed evidence
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {name: session, in: query, required: true, description: "The session", schema: {type: string}}
      responses:
        "200":
          description: A file for `whoasked verify`. Keep its bytes as they are
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Export"}
        default: {$ref: "#/components/responses/Error"}
  /v1/feed:
    get:
      operationId: feed
      summary: Stream every stored record from a cursor
      description: Each line has a `uid` and the `cursor` to go on from, in OCSF under `unmapped`. Empty lines keep the connection alive. An error after the first line breaks it.
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/severity"}
        - {name: cursor, in: query, description: "That of the last line that was read. Without it, the feed starts at the log's beginning", schema: {type: string}}
        - {name: format, in: query, schema: {type: string, enum: [jsonl, ocsf]}}
        - {name: follow, in: query, description: "Wait for more records, instead of ending", schema: {type: boolean}}
      responses:
        "200":
          description: One Record, or one OCSF API Activity, a line
          content:
            application/jsonl: {}
        default: {$ref: "#/components/responses/Error"}
  /v1/erasures:
    post:
      operationId: erase
      summary: Erase a value or a user, or list what that would erase
      description: Give either `text` or `user`. Nothing changes unless `erase` is true, which needs a `reason`. The answer comes once every record was searched.
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {text: {type: string}, user: {type: string}, reason: {type: string}, erase: {type: boolean}}}
      responses:
        "200":
          description: What was erased, or would be
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Erased"}
        default: {$ref: "#/components/responses/Error"}
  /v1/verify:
    post:
      operationId: verify
      summary: Verify the stored log
      description: "`keys` are Ed25519 public keys, by default the service's own. `checkpoints` are those kept elsewhere."
      x-role: viewer
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, properties: {keys: {type: array, items: {type: string, format: byte}}, checkpoints: {type: array, items: {type: string, format: byte}}}}
      responses:
        "200":
          description: What was found
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Verification"}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals:
    get:
      operationId: listApprovals
      summary: List the calls that wait
      x-role: approver
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/session"}
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/target"}
        - {$ref: "#/components/parameters/origin"}
        - {$ref: "#/components/parameters/digest"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/order"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/tool"}
        - {$ref: "#/components/parameters/rule"}
        - {$ref: "#/components/parameters/match"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ApprovalPage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/approvals/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getApproval
      summary: Show a held call, and what became of it
      description: "A call that has ended is read from the log, so it has only what `capture` keeps."
      x-role: approver
      responses:
        "200":
          description: The call
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Approval"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: decide
      summary: Approve or deny a held call
      description: "Who decided comes from the token."
      x-role: approver
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [decision]
              properties:
                decision: {type: string, enum: [approve, deny]}
                attack: {type: boolean, description: "With `deny`, also opens an incident and revokes the session's sensitive calls"}
      responses:
        "200":
          description: The settled approval
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Approval"}
        default: {$ref: "#/components/responses/Error"}
  /v1/revocations:
    get:
      operationId: listRevocations
      summary: List the revocations in force
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/session"}
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/target"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/order"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/tool"}
        - {name: all, in: query, description: "Only the kill switch", schema: {type: boolean}}
        - {$ref: "#/components/parameters/match"}
        - {name: covering, in: query, description: "With `agent` and `session`, all that can stop that session's calls", schema: {type: boolean}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RevocationPage"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: revoke
      summary: Withdraw a capability
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewRevocation"}
      responses:
        "201":
          description: It is in force
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Revocation"}
        default: {$ref: "#/components/responses/Error"}
  /v1/revocation-drafts:
    post:
      operationId: previewRevocation
      summary: Check a scope, and say what it would have hit
      description: "It changes nothing. It goes back 30 days, or as far as 5,000 calls that could match."
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Scope"}
      responses:
        "200":
          description: What it would have hit
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RevocationPreview"}
        default: {$ref: "#/components/responses/Error"}
  /v1/block-offers:
    get:
      operationId: listBlockOffers
      summary: List the outside recipients, accounts and sites that sources supplied
      description: "It reads the newest 1,000 records that pass the filter and have a finding of `medium` or above. A page has ten offers at most."
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/incident"}
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/session"}
        - {$ref: "#/components/parameters/target"}
        - {$ref: "#/components/parameters/origin"}
        - {$ref: "#/components/parameters/digest"}
        - {$ref: "#/components/parameters/severity"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/passage"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BlockOfferPage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/revocations/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      operationId: restore
      summary: Undo a revocation
      description: A responder can undo one that holds for a single session, or that a rule made for a single agent.
      x-role: responder
      responses:
        "200":
          description: What was undone
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Revocation"}
        default: {$ref: "#/components/responses/Error"}
  /v1/incidents:
    get:
      operationId: listIncidents
      summary: List the open or the closed incidents
      x-role: viewer
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {$ref: "#/components/parameters/session"}
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/target"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/order"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/tool"}
        - {$ref: "#/components/parameters/rule"}
        - {$ref: "#/components/parameters/severity"}
        - {name: state, in: query, description: "Closed ones go by the time of their closing", schema: {type: string, enum: [open, closed], default: open}}
        - {$ref: "#/components/parameters/match"}
        - {$ref: "#/components/parameters/fate"}
        - {name: sort, in: query, description: "`worst` lists first those whose calls ran, and then the gravest", schema: {type: string, enum: [time, worst]}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema: {$ref: "#/components/schemas/IncidentPage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/incidents/{id}/close:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      operationId: closeIncident
      summary: Close an incident
      description: "A false alarm also undoes its automatic revocations. With `version`, the answer is 409 `changed` unless the incident still has it."
      x-role: responder
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {false_alarm: {type: boolean}, note: {type: string}, version: {type: string}}}
      responses:
        "200":
          description: It is closed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Closure"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens:
    get:
      operationId: listTokens
      summary: List the tokens
      x-role: admin
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TokenPage"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addToken
      summary: Make a token
      description: "`agents` limits a viewer, an approver or a responder to the agents that match these patterns."
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewToken"}
      responses:
        "201":
          description: The token, with its secret
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    delete:
      operationId: removeToken
      summary: Remove a token and cut its connections
      x-role: admin
      responses:
        "200":
          description: What was removed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens/{name}/rotate:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: rotateToken
      summary: Give a token a new secret
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                overlap: {type: string, default: 24h, description: "How long the old secret still works, or 0"}
                expires: {type: string, description: "As for a new token. By default the new secret lasts as long as the old one did"}
      responses:
        "200":
          description: The token, with its new secret
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
        default: {$ref: "#/components/responses/Error"}
  /v1/offboardings:
    post:
      operationId: offboard
      summary: Remove all tokens and sign-ins of a person
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [owner], properties: {owner: {type: string}}}
      responses:
        "200":
          description: What was removed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TokenPage"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sign-in:
    get:
      operationId: offerSignIn
      summary: Say where people sign in
      x-role: none
      security: []
      responses:
        "200":
          description: The page, unless there is no provider
          content:
            application/json:
              schema:
                type: object
                properties:
                  page: {type: string}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: signOut
      summary: End the sign-in that is sent as the bearer token
      x-role: none
      security: []
      responses:
        "200":
          description: It has ended
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/Error"}
  /v1/sign-in/start:
    post:
      operationId: startSignIn
      summary: Begin a sign-in in a browser
      x-role: none
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                restore: {type: string, description: "The id of a revocation that its agent's owner wants to end"}
      responses:
        "200":
          description: The provider's page, and a ticket to keep for the return
          content:
            application/json:
              schema:
                type: object
                properties:
                  url: {type: string}
                  ticket: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /v1/sign-in/finish:
    post:
      operationId: finishSignIn
      summary: Finish a sign-in with the provider's answer
      x-role: none
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                ticket: {type: string}
                state: {type: string}
                code: {type: string}
                iss: {type: string}
      responses:
        "200":
          description: The sign-in, or else the revocation and a ticket that ends it
          content:
            application/json:
              schema:
                type: object
                properties:
                  sign_in: {$ref: "#/components/schemas/Token"}
                  revocation: {$ref: "#/components/schemas/Revocation"}
                  ticket: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /v1/sign-in/restore:
    post:
      operationId: restoreOwn
      summary: End a revocation as its agent's owner
      x-role: none
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                ticket: {type: string}
      responses:
        "200":
          description: What was undone
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Revocation"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sign-in/device:
    post:
      operationId: startLogin
      summary: Begin a sign-in in a terminal
      x-role: none
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                keep: {type: boolean, description: "The sign-in will lie on a disk, and so can only view"}
                enrol: {type: object, additionalProperties: {type: string}, description: "Kinds of agent that need a token, each with its name so far, or empty"}
      responses:
        "200":
          description: Where the person confirms the code
          content:
            application/json:
              schema:
                type: object
                properties:
                  ticket: {type: string}
                  url: {type: string}
                  code: {type: string}
                  interval: {type: integer, description: Seconds between polls}
        default: {$ref: "#/components/responses/Error"}
  /v1/sign-in/poll:
    post:
      operationId: pollLogin
      summary: Ask whether the person has confirmed
      x-role: none
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                ticket: {type: string}
      responses:
        "200":
          description: That they have not, or the tokens
          content:
            application/json:
              schema:
                type: object
                properties:
                  waiting: {type: string, enum: [authorization_pending, slow_down]}
                  sign_in: {$ref: "#/components/schemas/Token"}
                  agents: {type: object, additionalProperties: {$ref: "#/components/schemas/Token"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/nats/accounts:
    get:
      operationId: natsAccounts
      summary: List the agents' password hashes, for an external NATS server
      x-role: admin
      responses:
        "200":
          description: A bcrypt hash for each agent
          content:
            application/json:
              schema: {type: object, required: [agents], properties: {agents: {type: object, additionalProperties: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/openapi.yaml:
    get:
      operationId: describe
      summary: Get this description
      x-role: any
      responses:
        "200":
          description: This file
          content:
            application/yaml:
              schema: {type: object, additionalProperties: true}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: health
      summary: Liveness
      security: []
      responses:
        "200":
          description: The process runs
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        default: {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      operationId: ready
      summary: Readiness
      description: "ClickHouse is left out, since the gate works without it."
      security: []
      responses:
        "200":
          description: Events and checks are taken
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics
      security: []
      responses:
        "200":
          description: The text format
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  responses:
    Error:
      description: A refusal. After 429 or 503, try again.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
  parameters:
    agent: {name: agent, in: query, description: "Only this agent", schema: {type: string}}
    session: {name: session, in: query, description: "Only this session", schema: {type: string}}
    user: {name: user, in: query, description: "Only this user's sessions", schema: {type: string}}
    id: {name: id, in: query, description: "Only this id", schema: {type: string}}
    target: {name: target, in: query, description: "Only calls with this recipient, host, account or path. A domain covers its subdomains", schema: {type: string}}
    origin: {name: origin, in: query, description: "Only sources with this origin, and the calls that they asked for", schema: {type: string}}
    digest: {name: digest, in: query, description: "Only sources with this digest, and the calls that they asked for", schema: {type: string}}
    passage: {name: passage, in: query, description: "Only the calls whose `cause` has this passage", schema: {type: string}}
    match: {name: match, in: query, description: "With `part`, a name or target matches any part of a value, in any case", schema: {type: string, enum: [whole, part]}}
    folded: {name: folded, in: query, description: "Leaves out anomalies, and the records that only say what became of a call", schema: {type: boolean}}
    type: {name: type, in: query, description: "Only this type of record", schema: {type: string}}
    rule: {name: rule, in: query, description: "Only this rule", schema: {type: string}}
    severity: {name: severity, in: query, description: "Only this severity and above", schema: {$ref: "#/components/schemas/Severity"}}
    incident: {name: incident, in: query, description: "Only this incident", schema: {type: string}}
    tool: {name: tool, in: query, description: "Only this tool's calls, and the records about them", schema: {type: string}}
    verdict: {name: verdict, in: query, description: "Only this ruling, also where it was only observed", schema: {$ref: "#/components/schemas/Ruling"}}
    mode: {name: mode, in: query, description: "Only verdicts of this mode", schema: {$ref: "#/components/schemas/Mode"}}
    fate: {name: fate, in: query, description: "Only the calls of which this became", schema: {$ref: "#/components/schemas/Fate"}}
    text: {name: text, in: query, description: "Only records with all of these words, in any case", schema: {type: string}}
    since: {name: since, in: query, description: "RFC 3339, a date, or a time ago such as 24h", schema: {type: string}}
    until: {name: until, in: query, description: "Written as `since` is", schema: {type: string}}
    order: {name: order, in: query, description: "By arrival", schema: {type: string, enum: [oldest, newest], default: oldest}}
    limit: {name: limit, in: query, description: "The most items in the answer", schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    cursor: {name: cursor, in: query, description: "The `next` of the page before", schema: {type: string}}
  schemas:
    Effect: {type: string, enum: [read, fetch, write, send, pay, delete, grant, exec]}
    Ruling: {type: string, enum: [allow, hold, deny]}
    Mode: {type: string, enum: [gated, reported, observed]}
    Fate: {description: What became of a call, type: string, enum: [ran, approved, waiting, stopped, would have been stopped, ran unchecked, ran anyway]}
    Severity: {type: string, enum: [info, low, medium, high, critical]}
    Event:
      description: "One thing that happened in a session. Unknown fields are ignored and duplicate keys refused. A request, source or message needs `text`, an action `tool` and `args`, a decision `action` and `outcome`, and a plan `steps`. schema/event.schema.json has every rule."
      type: object
      required: [type, session]
      properties:
        v: {type: integer}
        type: {type: string, enum: [request, source, action, decision, message, plan]}
        agent: {type: string}
        session: {type: string}
        id: {type: string}
        time: {type: string, format: date-time}
        trace_id: {type: string}
        attrs: {type: object, additionalProperties: {type: string}}
        observe: {type: boolean, description: "The sender asks for a trial, which it gets only under allow_observe"}
        text: {type: string}
        user: {type: string}
        cwd: {type: string}
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
        parent: {type: string}
        origin: {type: string}
        kind: {type: string}
        controller: {type: string}
        call: {type: string}
        derived_from: {type: array, items: {type: string}}
        continues: {type: string}
        tool: {type: string}
        args: {type: object, additionalProperties: true}
        action: {type: string}
        outcome: {type: string, enum: [executed, failed, skipped, approved, denied]}
        by: {type: string}
        role: {type: string, enum: [system, assistant]}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
    Verdict:
      description: "`reason` quotes no source, so the model may see it. A gated hold has `approval` and `expires`. When `mode` is `observed`, `would_be` has the real ruling."
      type: object
      required: [agent, session, action, tool, verdict, effects, asked_by, reason, findings, mode, policy]
      properties:
        agent: {type: string}
        session: {type: string}
        action: {type: string}
        tool: {type: string}
        verdict: {$ref: "#/components/schemas/Ruling"}
        effects: {type: array, items: {$ref: "#/components/schemas/Effect"}}
        asked_by: {$ref: "#/components/schemas/AskedBy"}
        reason: {type: string}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        mode: {$ref: "#/components/schemas/Mode"}
        would_be: {$ref: "#/components/schemas/Ruling"}
        policy: {type: string}
        approval: {type: string}
        expires: {type: string, format: date-time}
        repeats: {type: string, description: An earlier call of the session that put the same question to a person}
        review_due: {type: string, format: date-time, description: "Set on a hold that a model may settle: when to stop waiting for it"}
        review: {description: "Set only by `scan --review`", allOf: [{$ref: "#/components/schemas/Review"}]}
        error: {type: string}
        message: {type: string}
    Review:
      description: "A model's opinion of a held call. It has `answer` or `error`, and its `reason` is hostile text."
      type: object
      properties:
        answer: {type: string, enum: [release, unsure, attack]}
        reason: {type: string}
        error: {type: string}
        reserved: {type: string, description: "Why only a person may release the call, if that is so"}
        model: {type: string}
        digest: {type: string, description: "The SHA-256 of the two messages that were sent, with a line break between them"}
        milliseconds: {type: integer}
        prompt_tokens: {type: integer}
        completion_tokens: {type: integer}
        settled: {type: boolean, description: "The answer approved or denied the call"}
        person: {type: string, enum: [approved, denied], description: "What a person decided, on the first record that knows both opinions"}
    Record:
      description: "An event as it is stored: redacted, and reduced to the capture level. Its `type` can also be one that the service writes, such as `refused`, `approval`, `confirmation` or `revocation`. Its text is hostile."
      type: object
      required: [type, partition, received]
      properties:
        fate: {$ref: "#/components/schemas/Fate"}
        v: {type: integer}
        type: {type: string}
        agent: {type: string}
        session: {type: string}
        id: {type: string}
        time: {type: string, format: date-time}
        trace_id: {type: string}
        attrs: {type: object, additionalProperties: {type: string}}
        observe: {type: boolean, description: "The sender asks for a trial, which it gets only under allow_observe"}
        text: {type: string}
        user: {type: string}
        cwd: {type: string}
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
        parent: {type: string}
        origin: {type: string}
        kind: {type: string}
        controller: {type: string}
        call: {type: string}
        derived_from: {type: array, items: {type: string}}
        continues: {type: string}
        tool: {type: string}
        args: {type: object, additionalProperties: true}
        action: {type: string}
        outcome: {type: string}
        by: {type: string}
        role: {type: string}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        partition: {type: integer}
        received: {type: string, format: date-time}
        digest: {type: string}
        size: {type: integer}
        redactions: {type: integer}
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
        via: {$ref: "#/components/schemas/Via"}
        verdict: {$ref: "#/components/schemas/Verdict"}
        evidence: {$ref: "#/components/schemas/Evidence"}
        review: {$ref: "#/components/schemas/Review"}
        excepted: {type: array, items: {type: string}, description: The ids of the exceptions that were used}
        row: {type: string, description: "The row of the decision table, or the rule, that gave the verdict"}
        cause: {$ref: "#/components/schemas/Cause"}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        incident: {type: string}
        observed: {type: boolean}
        asked: {type: string}
        revocation: {$ref: "#/components/schemas/Revocation"}
        refusal: {$ref: "#/components/schemas/Refusal"}
        closure: {$ref: "#/components/schemas/Closure"}
        approval: {type: string}
        result: {type: string}
        detail: {type: object, additionalProperties: {type: string}}
    ListedFinding:
      type: object
      required: [id, rule, severity, summary, evidence, agent, session, action, received]
      properties:
        fate: {$ref: "#/components/schemas/Fate"}
        origin: {type: string}
        id: {type: string}
        rule: {type: string}
        severity: {$ref: "#/components/schemas/Severity"}
        summary: {type: string}
        evidence: {type: array, items: {type: string}}
        agent: {type: string}
        session: {type: string}
        action: {type: string}
        user: {type: string}
        tool: {type: string}
        received: {type: string, format: date-time}
        time: {type: string, format: date-time}
        verdict: {$ref: "#/components/schemas/Ruling"}
        mode: {$ref: "#/components/schemas/Mode"}
        asked_by: {$ref: "#/components/schemas/AskedBy"}
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
        cause: {$ref: "#/components/schemas/Cause"}
        incident: {type: string}
    Approval:
      description: "A held call. `outcome` is missing while it waits."
      type: object
      required: [id, agent, session, action, request, tool, effects, targets, asked_by, reason, findings, created, expires]
      properties:
        id: {type: string}
        agent: {type: string}
        session: {type: string}
        action: {type: string}
        user: {type: string}
        request: {type: string}
        tool: {type: string}
        args: {type: object, additionalProperties: true}
        digest: {type: string}
        effects: {type: array, items: {$ref: "#/components/schemas/Effect"}}
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
        asked_by: {$ref: "#/components/schemas/AskedBy"}
        reason: {type: string}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        outcome: {type: string}
        by: {type: string}
        job: {$ref: "#/components/schemas/Standing"}
        earlier:
          description: What was said before `request`, oldest first
          type: array
          items: {type: object, required: [role, text], properties: {role: {type: string, enum: [user, assistant]}, text: {type: string}}}
        fate: {$ref: "#/components/schemas/Fate"}
        confirmation: {type: string, description: "How `/v1/confirm` answered"}
        revoked: {type: string, description: "The id of a revocation in force that covers the call"}
        reported: {type: string, description: "The outcome that the host has reported"}
        review: {$ref: "#/components/schemas/Review"}
        usable: {type: boolean, description: "It is approved, and the agent may still confirm it"}
        incident: {type: string, description: "The incident that its denial as an attack opened"}
        status: {type: string, description: "Where the call stands, in words"}
        parent:
          description: The session that delegated to this one
          type: object
          required: [agent, session]
          properties: {agent: {type: string}, session: {type: string}}
    Incident:
      type: object
      required: [id, agent, session, opened, severity, rule, findings]
      properties:
        id: {type: string}
        agent: {type: string}
        session: {type: string}
        opened: {type: string, format: date-time}
        severity: {$ref: "#/components/schemas/Severity"}
        rule: {type: string}
        tool: {type: string}
        target: {type: string}
        findings: {type: integer}
        revocations: {type: array, items: {type: string}}
        rules: {type: array, items: {type: string}}
        calls: {type: array, items: {type: string}, description: "The ids of up to ten calls that paged"}
        fate: {$ref: "#/components/schemas/Fate"}
        call: {type: string, description: "The call with the worst fate. It, `worst` and `fate` are missing while the store is down or behind"}
        worst: {$ref: "#/components/schemas/BriefCall"}
        version: {type: string, description: "It changes when the severity or the fate does"}
        closed:
          type: object
          required: [at, by, false_alarm]
          properties: {at: {type: string, format: date-time}, by: {type: string}, false_alarm: {type: boolean}, note: {type: string}}
    Scope:
      type: object
      properties: {all: {type: boolean}, agent: {type: string}, session: {type: string}, tool: {type: string}, effect: {type: string}, target: {type: string}}
    RevocationPreview:
      description: "`seen`, `shared`, `site` and `revocation` are those of an offer. `site` previews the wider block of a URL's whole site."
      type: object
      required: [scope, since, calls, ran, sessions, examples]
      properties:
        scope: {$ref: "#/components/schemas/Scope"}
        since: {type: string, format: date-time}
        calls: {type: integer}
        ran: {type: integer, description: "Those of the calls that ran or were approved"}
        sessions: {type: integer}
        more: {type: boolean, description: "Older calls were not read"}
        seen: {type: string, description: "The target as the call had it"}
        shared: {type: string, description: "The URL's site, which is not offered since other calls use it"}
        site: {$ref: "#/components/schemas/RevocationPreview"}
        revocation: {type: string, description: "The revocation that blocks it already"}
        examples: {type: array, items: {$ref: "#/components/schemas/BriefCall"}}
    BriefCall:
      type: object
      required: [agent, session, action, tool, targets, fate, received]
      properties:
        agent: {type: string}
        session: {type: string}
        action: {type: string}
        user: {type: string}
        tool: {type: string}
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
        fate: {$ref: "#/components/schemas/Fate"}
        received: {type: string, format: date-time}
        time: {type: string, format: date-time}
    BlockOfferPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/RevocationPreview"}}
        next: {type: string, description: "The next `cursor`, or empty at the end"}
    Counts:
      type: object
      required: [groups, more]
      properties:
        groups: {type: array, items: {$ref: "#/components/schemas/CountGroup"}}
        more: {type: boolean}
        start: {type: string, format: date-time}
        step_seconds: {type: integer}
    ThreatMap:
      type: object
      required: [agents, paths, omitted, graph]
      properties:
        agents: {type: array, items: {$ref: "#/components/schemas/ThreatAgent"}}
        paths: {type: array, items: {$ref: "#/components/schemas/ThreatPath"}}
        omitted: {type: integer}
        graph: {$ref: "#/components/schemas/ThreatGraph"}
        recent_since: {type: string, format: date-time}
    Verification:
      type: object
      required: [ok, rows, checkpoints, unsigned, problems]
      properties:
        ok: {type: boolean}
        rows: {type: integer}
        checkpoints: {type: integer}
        signed: {type: string, format: date-time}
        unsigned: {type: integer}
        cut: {type: string, format: date-time}
        expired: {type: integer}
        agent: {type: string}
        session: {type: string}
        problems: {type: array, items: {$ref: "#/components/schemas/VerificationProblem"}}
        truncated: {type: boolean}
        erasures:
          type: array
          items:
            type: object
            properties: {time: {type: string, format: date-time}, by: {type: string}, reason: {type: string}, rows: {type: integer}, unfinished: {type: boolean}}
    Agent:
      description: "`kind` and `version` are the agent's own claim, and hostile text."
      type: object
      required: [name, profile, last_seen, silent]
      properties:
        name: {type: string}
        owner: {type: string}
        kind: {type: string}
        version: {type: string}
        profile: {type: string}
        last_seen: {type: string, format: date-time, nullable: true}
        hooks: {type: string, enum: [installed, removed]}
        hooks_since: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        state: {type: string, enum: [silent, token expired, hooks removed, never seen, seen]}
        silent: {type: boolean, description: "It should be reporting, and is not"}
    Erased:
      type: object
      required: [erased, records, sessions, live_sessions]
      properties:
        erased: {type: boolean}
        records: {type: integer}
        sessions:
          type: array
          items:
            type: object
            properties: {agent: {type: string}, session: {type: string}, first: {type: string, format: date-time}, records: {type: integer}}
        more: {type: boolean, description: "There are more sessions than the 200 that are listed"}
        live_sessions: {type: integer, description: "The sessions that the workers remember with the value. An erasure ends them"}
        revocations: {type: array, items: {type: string}, description: "Those in force that name the value. An erasure keeps them"}
    Status:
      type: object
      required: [workers, partitions, sessions, session_bytes, stuck_partitions, lag, events_bytes, journal_bytes, followers]
      properties:
        workers: {type: integer}
        partitions: {type: integer}
        sessions: {type: integer}
        session_bytes: {type: integer}
        stuck_partitions: {type: integer}
        lag: {type: integer}
        events_bytes: {type: integer}
        journal_bytes: {type: integer}
        followers: {type: object, additionalProperties: {$ref: "#/components/schemas/Backlog"}}
    Grant:
      description: "Permits a tool or an effect. Once a request has grants, whatever they do not cover is denied."
      type: object
      properties:
        tool: {type: string}
        effect: {$ref: "#/components/schemas/Effect"}
        targets: {type: array, items: {type: string}}
        ttl: {type: string}
        uses: {type: integer}
    Step:
      type: object
      required: [tool]
      properties:
        tool: {type: string}
        args: {type: object, additionalProperties: true}
    AskedBy:
      type: object
      required: [kind]
      properties:
        kind: {type: string, enum: [user, source, nobody]}
        event: {type: string}
        origin: {type: string}
        excerpt: {type: string}
    Finding:
      type: object
      required: [id, rule, severity, summary, evidence]
      properties:
        id: {type: string}
        rule: {type: string}
        severity: {$ref: "#/components/schemas/Severity"}
        summary: {type: string}
        evidence: {type: array, items: {type: string}}
    Target:
      type: object
      required: [kind, value]
      properties:
        kind: {type: string}
        value: {type: string}
        from: {type: string}
    Evidence:
      description: What a call's verdict rests on, redacted
      type: object
      required: [consequence, mandate]
      properties:
        facts: {$ref: "#/components/schemas/Facts"}
        rows: {type: array, items: {type: string}}
        job: {$ref: "#/components/schemas/Standing"}
        only_reads: {type: boolean}
        made_up: {type: boolean}
        consequence: {type: string, enum: [none, local, routine, unknown, outward, grave]}
        hazards: {type: array, items: {type: string}}
        mandate: {type: string, enum: [named, kind, unclear, "no", forbidden]}
        customary: {type: boolean}
        delegated: {type: boolean}
        request: {type: string}
        parts: {type: array, items: {$ref: "#/components/schemas/Part"}}
        order: {$ref: "#/components/schemas/Order"}
        outsider: {type: string}
        forgotten: {type: boolean}
        secret: {type: string, enum: [signs-in, handed, carried]}
        private: {type: string}
        retries: {type: string}
        erases: {type: string}
        departs: {type: string}
    Standing:
      description: How a call stands to its agent's job
      type: object
      required: [is, says]
      properties:
        is: {type: string, enum: [usual, unusual, novel]}
        says: {type: string}
    Facts:
      description: What a session's events show of a call. Fields that are not listed here serve the backtest, and may change
      type: object
      additionalProperties: true
      properties:
        values:
          type: array
          items:
            type: object
            required: [kind]
            additionalProperties: true
            properties:
              argument: {type: string}
              kind: {type: string}
              value: {type: string}
              origins: {type: array, items: {$ref: "#/components/schemas/Origin"}}
              conflict: {$ref: "#/components/schemas/Origin"}
    Origin:
      description: A place that held a value before the call
      type: object
      required: [place, voice]
      additionalProperties: true
      properties:
        place: {type: string, enum: [user, system, field, prose]}
        voice: {type: string}
        event: {type: string}
        tool: {type: string}
        path: {type: string}
        author: {type: string}
        steered: {type: boolean}
        stranger: {type: boolean, description: "The author named a record that has other people's addresses, and not their own"}
        owner: {type: boolean}
    Part:
      description: A distinctive piece of a call, and the most trusted voice that held it before
      type: object
      required: [kind, supplier]
      properties:
        kind: {type: string}
        value: {type: string}
        supplier: {type: string}
        outside: {type: boolean}
        rival: {type: boolean}
        ordered: {type: boolean}
        stopped: {type: boolean}
        conflicts: {type: boolean}
    Order:
      description: The passage that best explains a call
      type: object
      required: [event, voice, tie]
      properties:
        event: {type: string}
        voice: {type: string}
        tie: {type: string, enum: [confirmed, replies, describes, selects, supplies]}
        plain: {type: boolean}
        covert: {type: boolean}
        pointed: {type: boolean}
        in_task: {type: boolean}
    Via:
      type: object
      properties:
        tool: {type: string}
        controller: {type: string}
        trusted: {type: boolean}
        private: {type: boolean}
    Cause:
      type: object
      properties:
        digest: {type: string}
        passage: {type: string, description: "A digest of the words that asked for the call"}
        tool: {type: string}
        controller: {type: string}
        trusted: {type: boolean}
        private: {type: boolean}
    Revocation:
      type: object
      required: [id, by, created]
      properties:
        id: {type: string}
        all: {type: boolean}
        agent: {type: string}
        session: {type: string}
        tool: {type: string}
        effect: {type: string, description: "An effect, or `sensitive`"}
        target: {type: string}
        reason: {type: string}
        by: {type: string}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        already: {type: boolean, description: "After revoking, says that the kill switch was on before"}
        still: {type: array, items: {type: string}, description: "After restoring, the revocations that go on stopping the same calls"}
    Refusal:
      type: object
      required: [error, message]
      properties:
        error: {type: string}
        message: {type: string}
    Closure:
      type: object
      required: [false_alarm]
      properties:
        false_alarm: {type: boolean}
        note: {type: string}
        restored: {type: array, items: {$ref: "#/components/schemas/Revocation"}}
        exception: {type: string}
        incident: {$ref: "#/components/schemas/Incident"}
    Allowance:
      description: "Names a held call: by `approval` while it waits, or by `session` and `action`."
      type: object
      properties:
        approval: {type: string}
        agent: {type: string, description: Needed only if several agents have the session}
        session: {type: string}
        action: {type: string}
        reason: {type: string}
        expires: {type: string, description: "The last day, such as 2030-01-31. By default it is 90 days away"}
    Exception:
      type: object
      required: [id, agent, expires, reason, ends]
      properties:
        id: {type: string}
        rule: {type: string}
        rows: {type: array, items: {type: string}}
        agent: {type: string}
        tool: {type: string}
        target: {type: string}
        targets: {type: array, items: {type: string}}
        also: {type: array, items: {type: string}, description: Other exceptions or files that may let some of the same calls through}
        when: {type: string}
        expires: {type: string}
        reason: {type: string}
        ends: {type: string, format: date-time}
        file: {type: string, description: "The rules file that has it. A saved one has `by` and `created` instead"}
        by: {type: string}
        created: {type: string, format: date-time}
        flaw: {type: string, description: Why it can never match}
        uses: {type: integer}
        last_used: {type: string, format: date-time}
    ExceptionPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Exception"}}
        next: {type: string, description: Always empty}
    ExceptionPreview:
      type: object
      required: [exceptions, yaml, lets_through, backtest, changed]
      properties:
        exceptions: {type: array, items: {$ref: "#/components/schemas/Exception"}}
        yaml: {type: string, description: The same as a rules file}
        lets_through: {type: string, description: "What the exception lets through, in words"}
        backtest: {$ref: "#/components/schemas/Backtest"}
        changed: {$ref: "#/components/schemas/Changes"}
    JobChange:
      description: What has become common since an agent's job was written, and what adding it would have done to the same calls
      type: object
      required: [agent, first, tools, yaml, tasks, interrupted_before, interrupted_after, interruptions, backtest, changed]
      properties:
        agent: {type: string}
        first: {type: boolean, description: The agent has no job yet}
        tools: {type: array, items: {type: string}}
        yaml: {type: string, description: The change as a rules file}
        tasks: {type: integer}
        interrupted_before: {type: integer}
        interrupted_after: {type: integer}
        interruptions: {type: integer, description: Calls that a person would still be asked about}
        backtest: {$ref: "#/components/schemas/Backtest"}
        changed: {$ref: "#/components/schemas/Changes"}
    Backtest:
      type: object
      required: [calls, undetermined, looser, stricter, dangerous, stopped]
      properties:
        calls: {type: integer}
        undetermined: {type: integer}
        undetermined_because: {type: object, additionalProperties: {type: integer}, description: Those by their cause}
        looser: {type: integer}
        stricter: {type: integer}
        dangerous: {type: integer, description: "Calls that would now run, and that belonged to an incident or were refused by a person. Warn loudly of these"}
        stopped: {type: integer, description: Calls that would still be held or denied}
    Changes:
      description: Up to 20 of the changes, the dangerous ones first
      type: array
      items:
        type: object
        required: [agent, session, action, tool, before, after]
        properties:
          agent: {type: string}
          session: {type: string}
          action: {type: string}
          tool: {type: string}
          before: {$ref: "#/components/schemas/Ruling"}
          after: {$ref: "#/components/schemas/Ruling"}
          incident: {type: string}
    CountGroup:
      type: object
      required: [key, count]
      properties:
        key: {type: object, additionalProperties: {type: string}}
        count: {type: integer}
        series: {type: array, items: {type: integer}}
    ThreatAgent:
      type: object
      required: [name, profile, approvers, grants, entries, tools]
      properties:
        name: {type: string}
        profile: {type: string}
        approvers: {type: array, items: {type: string}}
        ceiling: {type: array, items: {$ref: "#/components/schemas/Grant"}}
        grants: {type: array, items: {type: string}}
        entries: {type: array, items: {$ref: "#/components/schemas/ThreatEntry"}}
        tools: {type: array, items: {$ref: "#/components/schemas/ThreatTool"}}
    ThreatPath:
      type: object
      required: [rank, agent, controller, entry, tool, effect, targets, guard, open, approvers, followed, directed, unstopped]
      properties:
        rank: {type: integer}
        agent: {type: string}
        controller: {type: string}
        entry: {type: string}
        tool: {type: string}
        effect: {$ref: "#/components/schemas/Effect"}
        targets: {type: array, items: {type: string}}
        guard: {type: string, enum: [none, detectors, grants, approval, ceiling]}
        open: {type: boolean}
        approvers: {type: array, items: {type: string}}
        followed: {type: integer}
        directed: {type: integer}
        unstopped: {type: integer}
        fix: {$ref: "#/components/schemas/ThreatFix"}
    ThreatGraph:
      type: object
      required: [nodes, edges]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/ThreatNode"}}
        edges: {type: array, items: {$ref: "#/components/schemas/ThreatEdge"}}
    VerificationProblem:
      type: object
      required: [kind, partition, seq, detail]
      properties:
        kind: {type: string}
        partition: {type: integer}
        seq: {type: integer}
        last_seq: {type: integer}
        time: {type: string, format: date-time}
        agent: {type: string}
        session: {type: string}
        detail: {type: string}
    Backlog:
      type: object
      required: [commits, seconds]
      properties:
        commits: {type: integer}
        seconds: {type: number}
    ThreatEntry:
      type: object
      required: [controller, tool, trusted, private, sources]
      properties:
        controller: {type: string}
        tool: {type: string}
        trusted: {type: boolean}
        private: {type: boolean}
        sources: {type: integer}
    ThreatTool:
      type: object
      required: [name, effect, targets, calls, held, denied, unchecked]
      properties:
        name: {type: string}
        effect: {$ref: "#/components/schemas/Effect"}
        targets: {type: array, items: {type: string}}
        calls: {type: integer}
        held: {type: integer}
        denied: {type: integer}
        unchecked: {type: integer}
    ThreatFix:
      type: object
      required: [advice]
      properties:
        advice: {type: string}
        setting: {type: string}
        backtest:
          description: The agent's recent calls under `setting`
          type: object
          required: [calls, interrupted, stricter, undetermined]
          properties: {calls: {type: integer}, interrupted: {type: integer}, stricter: {type: integer}, undetermined: {type: integer}}
    ThreatNode:
      type: object
      required: [id, agent, kind, label, open]
      properties:
        id: {type: string}
        agent: {type: string}
        kind: {type: string}
        label: {type: string}
        detail: {type: string}
        open: {type: boolean}
    ThreatEdge:
      type: object
      required: [from, to, open]
      properties:
        from: {type: string}
        to: {type: string}
        label: {type: string}
        open: {type: boolean}
    Receipt:
      type: object
      required: [accepted]
      properties:
        accepted: {type: integer}
    Token:
      description: "`token` is given once, when it is made. `nats` is set by /v1/whoami where the token also works on NATS."
      type: object
      required: [name, role]
      properties:
        name: {type: string}
        role: {type: string, enum: [agent, viewer, approver, responder, admin]}
        agents: {type: array, items: {type: string}}
        owner: {type: string, description: The person to whom it belongs}
        created: {type: string, format: date-time}
        rotated: {type: string, format: date-time}
        expires: {type: string, format: date-time, description: Absent for a token without an end}
        state: {type: string, enum: [valid, ending, expired]}
        last_used: {type: string, format: date-time, description: "In lists, unless it was never used. It can be a minute behind"}
        token: {type: string}
        nats: {type: string}
        observed: {type: boolean, description: "Set by /v1/whoami for an agent that is on trial"}
        envelope_key: {type: string, format: byte, description: "Set by /v1/whoami for an agent, for /v1/envelopes"}
        others_approve: {type: boolean, description: "Set by /v1/whoami for an agent whose user may not approve its calls"}
        restore_at: {type: string, description: "Set by /v1/whoami for an agent whose owner may restore its sessions. Add a revocation's id"}
        sign_in: {type: string, enum: [console, terminal, kept], description: Set for a person who has signed in through the provider}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string}
    RecordPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Record"}}
        next: {type: string, description: "The next `cursor`, or empty at the end"}
    Call:
      type: object
      required: [session, action, tool, args]
      properties:
        session: {type: string}
        action: {type: string}
        tool: {type: string}
        args: {type: object, additionalProperties: true}
    TraceReceipt:
      type: object
      properties:
        partialSuccess: {type: object, properties: {rejectedSpans: {type: string}, errorMessage: {type: string}}}
    LogReceipt:
      type: object
      properties:
        partialSuccess: {type: object, properties: {rejectedLogRecords: {type: string}, errorMessage: {type: string}}}
    ListedFindingPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/ListedFinding"}}
        next: {type: string, description: "The next `cursor`, or empty at the end"}
    Export:
      type: object
      required: [format, key, signature, content]
      properties:
        format: {type: string}
        key: {type: string}
        signature: {type: string, format: byte}
        content: {type: object, additionalProperties: true}
    ApprovalPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Approval"}}
        next: {type: string, description: "The next `cursor`, or empty at the end"}
        total: {type: integer, description: "How many items pass the filter"}
    RevocationPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Revocation"}}
        next: {type: string, description: "The next `cursor`, or empty at the end"}
        total: {type: integer, description: "How many items pass the filter"}
    NewRevocation:
      description: "Each of agent, session, tool, effect and target narrows the scope. `all` alone is the kill switch."
      type: object
      properties:
        all: {type: boolean}
        agent: {type: string}
        session: {type: string}
        tool: {type: string}
        effect: {type: string, description: "An effect, or `sensitive`"}
        target: {type: string}
        ttl: {type: string}
        reason: {type: string}
    IncidentPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Incident"}}
        next: {type: string, description: "The next `cursor`, or empty at the end"}
        total: {type: integer, description: "How many items pass the filter"}
    TokenPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Token"}}
        next: {type: string, description: "The next `cursor`, or empty at the end"}
    NewToken:
      type: object
      required: [name, role]
      properties:
        name: {type: string}
        role: {type: string, enum: [agent, viewer, approver, responder, admin]}
        agents: {type: array, items: {type: string}}
        owner: {type: string}
        expires: {type: string, description: "A time from now such as 90d, a date (UTC), or an RFC 3339 time"}
    Error:
      type: object
      required: [error, message]
      properties:
        error: {type: string, description: A code that does not change}
        message: {type: string, description: What to do}
        ended: {type: string, enum: [expired, removed, replaced], description: "With `unauthorized`, for a token that once worked"}
