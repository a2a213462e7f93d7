state:
  tasks: [{id: task-001, title: Seeded}]
tools:
  - name: create_task
    input_schema: {type: object, properties: {title: {type: string}}}
    mock: {create: tasks}
  - name: count_tasks
    mock: {python: "handlers.py:count"}
expectations:
  - in turn 1, state tasks has 2 items
  - state tasks.2.id is task-003
  - create_task and count_tasks called in parallel
evals:
  - {name: milk, prompt: Milk, turns: [One more.]}
  - {name: eggs, prompt: Eggs, turns: [One more.]}
  - {name: jam, prompt: Jam, turns: [One more.], expectations: ["judge: it says that it is done"]}
