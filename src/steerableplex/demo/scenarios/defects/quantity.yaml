name: quantity
goals:
  - say: I need seven hot chocolates, please. That's all, goodbye.
expect:
  - says: seven medium
