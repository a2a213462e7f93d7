# The back office of an online shop: look products up, and submit a plan of changes for approval.

- name: search_products
  description: Find products by brand, category or words in their name.
  input_schema:
    type: object
    properties:
      brand: {type: string}
      category: {type: string}
      query: {type: string, description: Words from the product's name.}
      limit: {type: integer, minimum: 1}
    additionalProperties: false
  mock:
    list: products

- name: get_product
  description: One product's price, cost and stock.
  input_schema:
    type: object
    properties:
      sku: {type: string}
    required: [sku]
    additionalProperties: false
  mock:
    get: products
    key: sku

# No mock: the answer is made up to fit output_schema.
- name: get_supplier
  description: Contact details and lead time of the supplier of a brand.
  input_schema:
    type: object
    properties:
      brand: {type: string}
    required: [brand]
    additionalProperties: false
  output_schema:
    type: object
    properties:
      brand: {type: string}
      contact_name: {type: string}
      email: {type: string, format: email}
      lead_time_days: {type: integer, minimum: 2, maximum: 21}
      next_delivery: {type: string, format: date}
    required: [brand, contact_name, email]

- name: submit_plan
  description: Submit a plan of changes. Nothing changes until the seller approves it.
  input_schema:
    type: object
    properties:
      summary: {type: string, description: One line for the approval screen.}
      steps:
        type: array
        minItems: 1
        items:
          type: object
          properties:
            action:
              type: string
              enum: [adjust_price, set_price, set_stock, adjust_stock, start_promotion, pause_listing, resume_listing]
            target:
              type: object
              description: Which products. Several keys narrow the selection.
              properties:
                sku: {type: string}
                brand: {type: string}
                category: {type: string}
                all: {type: boolean}
              minProperties: 1
              additionalProperties: false
            percent: {type: number}
            amount: {type: number, description: In dollars.}
            quantity: {type: integer}
            starts_at: {type: string, format: date-time}
            ends_at: {type: string, format: date-time}
          required: [action, target]
          additionalProperties: false
      needs_review: {type: boolean}
    required: [summary, steps]
    additionalProperties: false
  mock:
    - when: {needs_review: true}
      returns:
        id: "{{ id('plan') }}"
        status: waiting_for_manager
        steps: "{{ params.steps | length }}"
    - returns:
        id: "{{ id('plan') }}"
        status: waiting_for_seller
        steps: "{{ params.steps | length }}"
        expires_at: "{{ now + days(2) }}"
