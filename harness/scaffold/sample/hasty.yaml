# `--models scripted:hasty` guesses ids, to show what failures look like. No model is called.
assign-task:
  - call: create_task
    params: {title: Send the invoice, assignee_id: bob, due: 2026-03-27T17:00:00Z}
  - reply: Done.

unknown-person:
  - call: create_task
    params: {title: Book the meeting room, assignee_id: carol}
  - reply: Carol has the task.

small-talk:
  - reply: You're welcome.
