name: barge-in
goals:
  - say: What do you have on the menu?
  - say: Sorry, I would just like a hot chocolate. That's all, goodbye.
    interrupt_after: 1.0
expect:
  - min_yield_rate: 1
