evals:
  - {name: two, prompt: Two tickets., expectations: ['response contains "Ticket 2"']}
