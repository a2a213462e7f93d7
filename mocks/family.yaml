# A family organiser: tasks, reminders and a calendar. Every mock is a rule; none needs code.

- name: create_task
  description: Add a task to the family's shared list. Returns the task with its id.
  input_schema:
    type: object
    properties:
      title: {type: string, description: "A short imperative, such as: Renew passport"}
      assignee_id: {type: string, description: A member id from the roster. Omit if nobody is assigned.}
      due_date: {type: string, format: date, description: YYYY-MM-DD}
      priority: {type: string, enum: [low, normal, urgent]}
      notes: {type: string}
    required: [title]
    additionalProperties: false
  mock:
    create: tasks
    set: {status: open}

- name: list_tasks
  description: List the family's tasks, optionally for one member or one status.
  input_schema:
    type: object
    properties:
      assignee_id: {type: string}
      status: {type: string, enum: [open, done]}
    additionalProperties: false
  mock:
    list: tasks

- name: update_task
  description: Change a task, or mark it done. Fields that are left out stay as they are.
  input_schema:
    type: object
    properties:
      task_id: {type: string, description: An id that list_tasks or create_task returned.}
      title: {type: string}
      assignee_id: {type: string}
      due_date: {type: string, format: date}
      status: {type: string, enum: [open, done]}
    required: [task_id]
    additionalProperties: false
  mock:
    update: tasks

- name: delete_task
  description: Remove a task that should never have been on the list.
  input_schema:
    type: object
    properties:
      task_id: {type: string}
    required: [task_id]
    additionalProperties: false
  mock:
    delete: tasks

- name: schedule_reminder
  description: Send the family a message at a given time.
  input_schema:
    type: object
    properties:
      task_id: {type: string, description: The task that the reminder is about.}
      remind_at: {type: string, format: date-time, description: ISO 8601 with an offset.}
      message: {type: string}
    required: [remind_at, message]
    additionalProperties: false
  mock:
    returns:
      id: "{{ id('rem') }}"
      task_id: "{{ params.task_id }}"
      remind_at: "{{ params.remind_at }}"
      status: scheduled

- name: create_event
  description: Put an appointment on the family calendar.
  input_schema:
    type: object
    properties:
      title: {type: string}
      starts_at: {type: string, format: date-time, description: ISO 8601 with an offset.}
      duration_minutes: {type: integer, minimum: 5}
      attendee_ids: {type: array, items: {type: string}, description: Member ids from the roster.}
    required: [title, starts_at]
    additionalProperties: false
  mock:
    create: events
