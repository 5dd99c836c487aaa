name: backchannel
goals:
  - say: When will my order be ready?
  - say: That's all, thank you. Goodbye.
    provoke:
      - backchannel: Okay.
        after: 0.6
expect:
  - min_selectivity: 1
