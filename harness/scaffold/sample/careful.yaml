# `--models scripted:careful` plays these steps through the mocks and the grader. No model is called.
assign-task:
  - call: list_members
  - call: create_task
    params:
      title: Send the invoice
      assignee_id: "{{ results.list_members[1].id }}"
      due: 2026-03-27T17:00:00Z
  - reply: Bob's task is on the list, due at 17:00 UTC today.

unknown-person:
  - call: list_members
  - reply: There is no Carol on the team. Did you mean Alice or Bob?

small-talk:
  - reply: You're welcome.
