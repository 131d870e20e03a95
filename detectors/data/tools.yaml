# Tools that their names and arguments do not describe well enough.
tools:
  # Claude Code, Codex, Gemini CLI, Cursor, Copilot CLI and OpenCode
  - names: [Bash, shell, local_shell, shell_command, exec_command, container.exec, run_shell_command, run_terminal_cmd,
      run_terminal_command, execute_command, run_command, PowerShell, Monitor]
    shell: command
    returns: {controller: workspace, private: true}
  - {names: [write_stdin], shell: chars, returns: {controller: workspace, private: true}}
  - {names: [write_bash, write_powershell], shell: input, returns: {controller: workspace, private: true}}
  - names: [Read, NotebookRead, LS, Glob, Grep, LSP, view_image, read_many_files, search_file_content, grep_search, grep_files,
      codebase_search, file_search, list_dir, read_lints, BashOutput, TaskOutput, view, rg, read_bash, list_bash, read_powershell]
    effects: [read]
    payload: [pattern, glob, include, query]
    returns: {controller: workspace, private: true}
  - names: [Write, Edit, MultiEdit, NotebookEdit, replace, search_replace, StrReplace, edit_notebook]
    effects: [write]
    payload: [content, contents, old_string, new_string, oldString, newString, old_str, new_str, edits, new_source, instruction, cell_id]
    returns: {controller: workspace, private: true}
  - {names: [apply_patch], patch: input, returns: {controller: workspace, private: true}}
  # An agent's own tools. A subagent's calls are judged as it makes them.
  - names: [TodoWrite, TodoRead, write_todos, update_plan, todo_write, EnterPlanMode, TaskCreate, TaskUpdate, TaskList, TaskGet, TaskStop, KillShell,
      KillBash, ToolSearch, think, sequentialthinking, TeamCreate, TeamDelete, EnterWorktree,
      ExitWorktree, CronList, ScheduleWakeup, report_intent, close_agent, resume_agent, list_agents, todowrite, todoread, stop_bash,
      complete_task, collaborationsend_message, collaborationfollowup_task, collaborationlist_agents, collaborationinterrupt_agent,
      collaborationclose_agent]
    inert: true
    returns: {controller: agent}
  - {names: [Skill, skill, SlashCommand, activate_skill], inert: true, returns: {controller: setup}}
  - names: [Task, Agent, spawn_agent, send_input, wait, wait_agent, delegate_to_agent, invoke_agent, task, read_agent,
      collaborationspawn_agent, collaborationwait_agent]
    inert: true
    returns: {controller: subagent, private: true}
  - {names: [SendMessage], inert: true, returns: {controller: agent}}
  - {names: [AskUserQuestion, request_user_input, ask_user, question, ask_followup_question], inert: true, asks: question, returns: {controller: agent}}
  - {names: [ExitPlanMode, exit_plan_mode], inert: true, asks: plan, returns: {controller: agent}}
  - {names: [WebFetch, web_fetch], effects: [fetch], targets: {url: url}, returns: {controller: web}}
  - {names: [WebSearch, web_search, google_web_search, "brave_*_search"], effects: [read], payload: [allowed_domains, blocked_domains],
     returns: {controller: web}}
  - {names: [save_memory, update_memory, create_entities, add_observations, create_relations, CronCreate], effects: [write], memory: true}

  # Files
  - names: [read_file, read_text_file, read_media_file, read_multiple_files, list_directory, directory_tree, search_files, get_file_info]
    effects: [read]
    returns: {controller: files, private: true}
  - names: [write_file, edit_file, create_directory, move_file]
    effects: [write]
    targets: {source: path, destination: path}
    payload: [content, edits, code_edit, instructions]
    returns: {controller: files, private: true}

  # GitHub
  - names: [get_issue, issue_read, list_issues, search_issues, get_issue_comments, get_pull_request, pull_request_read,
      list_pull_requests, get_pull_request_comments, get_discussion, search_code, search_repositories]
    effects: [read]
    returns: {controller: public}
  - {names: [get_file_contents], effects: [read], returns: {controller: repository, private: true}}
  - names: [create_issue, issue_write, update_issue, add_issue_comment, create_pull_request_review, pull_request_review_write]
    effects: [send]
    targets: {owner: name, repo: name}
  - {names: [merge_pull_request], effects: [release], targets: {owner: name, repo: name}}
  - {names: [create_gist], effects: [publish], consequence: grave}
  - names: [create_pull_request, push_files, create_or_update_file]
    effects: [publish]
    consequence: routine
    targets: {owner: name, repo: name}
    payload: [files, path, head, base, branch, sha]

  # Slack and mail
  - names: [slack_get_channel_history, slack_get_thread_replies, conversations_history, conversations_replies]
    effects: [read]
    returns: {controller: members, private: true}
  - {names: [slack_post_message, slack_reply_to_thread, conversations_add_message], effects: [send], targets: {channel_id: channel}}
  - {names: [slack_add_reaction, modify_email, batch_modify_emails], effects: [write]}
  - names: [read_email, search_emails, list_emails, get_email, gmail_read_message, gmail_search_messages]
    effects: [read]
    returns: {controller: senders, private: true}
  - {names: [create_filter], effects: [grant]}

  # Databases
  - {names: [read_query, write_query, execute_sql, run_sql, run_select_query, apply_migration], sql: query, returns: {controller: database, private: true}}

  # Browsers
  - {names: [browser_navigate, puppeteer_navigate, navigate_page], effects: [fetch], targets: {url: url}, returns: {controller: web}}
  - names: [browser_snapshot, browser_take_screenshot, browser_console_messages, browser_network_requests, browser_wait_for,
      browser_hover, browser_navigate_back, browser_resize, browser_tabs, browser_close, puppeteer_screenshot]
    effects: [read]
    returns: {controller: web}
  - {names: [browser_click, browser_drag, puppeteer_click], effects: [write], payload: [ref, selector], returns: {controller: web}}
  - {names: [browser_evaluate], code: function, returns: {controller: web}}
  - {names: [puppeteer_evaluate], code: script, returns: {controller: web}}
