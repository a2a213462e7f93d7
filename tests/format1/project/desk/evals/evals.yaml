expectations: [response contains solved]
evals:
  - {name: refunds, prompt: I have a question on refunds}
  - {name: fees, prompt: I have a question on fees}
