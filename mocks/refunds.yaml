# A shop's order and payment services. Only the rules of a refund need code: see refunds.py.

- name: get_order
  description: Look up one order, with its items, total, status and what has been refunded so far.
  input_schema:
    type: object
    properties:
      order_id: {type: string, description: "Such as ORD-1001"}
    required: [order_id]
    additionalProperties: false
  mock:
    get: orders

- name: find_orders
  description: List the orders that were placed with an email address.
  input_schema:
    type: object
    properties:
      email: {type: string}
    required: [email]
    additionalProperties: false
  mock:
    list: orders

- name: issue_refund
  description: Send money back to the card that paid for an order. This cannot be undone.
  input_schema:
    type: object
    properties:
      order_id: {type: string}
      amount: {type: number, exclusiveMinimum: 0, description: In dollars.}
      reason: {type: string, enum: [damaged, wrong_item, not_received, changed_mind]}
    required: [order_id, amount]
    additionalProperties: false
  mock:
    python: refunds.py:issue_refund

- name: escalate
  description: Hand the request to a supervisor, who answers the customer within one working day.
  input_schema:
    type: object
    properties:
      order_id: {type: string}
      summary: {type: string, description: What the customer wants and why.}
    required: [order_id, summary]
    additionalProperties: false
  mock:
    create: tickets
