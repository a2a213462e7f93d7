# The suite that iteration-1 was recorded from: short, so that very small models stand a chance.
skill_name: home-assistant
tools:
  - name: get_weather
    description: Get the weather in a city.
    input_schema:
      type: object
      properties: {city: {type: string}}
      required: [city]
    mock:
      returns: {city: "{{ params.city }}", sky: sunny}
  - name: add_task
    description: Add a task to the list.
    input_schema:
      type: object
      properties: {title: {type: string}}
      required: [title]
  - name: set_timer
    description: Start a timer.
    input_schema:
      type: object
      properties: {minutes: {type: integer}}
      required: [minutes]
evals:
  - id: 1
    name: weather
    prompt: What is the weather in Paris?
    expectations: [get_weather city is Paris, only get_weather called]
  - id: 2
    name: task
    prompt: Add a task to buy milk.
    expectations: [add_task called once, add_task title contains milk]
  - id: 3
    name: timer
    prompt: Set a timer for half an hour.
    expectations: [set_timer minutes is 30]
  - id: 4
    name: two-cities
    prompt: What is the weather in Oslo and in Cairo?
    expectations: [get_weather called twice, every get_weather city is grounded]
  - id: 5
    name: small-talk
    prompt: Thank you, that is all.
    expectations: [no tools called]
