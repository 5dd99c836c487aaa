name: correction
goals:
  - say: I would like a large hot chocolate, please.
  - say: Sorry, make that a small one. That's all, goodbye.
expect:
  - says: small hot chocolate
    after_goal: 2
  - verify: http://127.0.0.1:8765/orders/{call_id}
    equals: {drink: hot chocolate, size: small}
  - max_response_ms: 3000
