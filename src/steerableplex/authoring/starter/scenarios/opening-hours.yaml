# yaml-language-server: $schema=scenario.schema.json
facts:                       # given only when the agent asks for them
  name: Dana Ortiz
  phone: 415 555 0134
goals:                       # what the caller does, in order
  - say: What are your opening hours?
  - say: That's all, thank you. Goodbye.
expect:                      # what the agent must do
  - says: [open, hours]      # any of these
  - never_says: as an AI
  - max_response_ms: 3000
