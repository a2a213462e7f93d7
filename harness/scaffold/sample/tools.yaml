# The tools that the model is offered. Each `mock` answers in place of the real service.
- name: list_members
  description: List the people on the team, with their ids.
  input_schema: {type: object, properties: {}}
  mock:
    returns:
      - {id: mem-001, name: Alice}
      - {id: mem-002, name: Bob}

- name: create_task
  description: Add a task to the team's list.
  input_schema:
    type: object
    properties:
      title: {type: string, description: What has to be done.}
      assignee_id: {type: string, description: An id from list_members.}
      due: {type: string, description: The deadline in ISO 8601.}
    required: [title, assignee_id]
  mock:
    create: tasks
