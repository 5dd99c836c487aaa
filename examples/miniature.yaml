# Its lines are among those that the miniature has learnt.
name: miniature
persona: A commuter in a hurry.
facts:
  name: Sarah Miller
goals:
  - do: Order a large cappuccino.
    say: I'd like a large cappuccino, please.
  - do: Change the milk to almond.
    say: Sorry, make that almond milk.
  - do: Ask when it will be ready.
    say: When will it be ready?
  - do: End the call.
    say: That's all, thank you. Goodbye.
expect:
  - says: almond milk
    after_goal: 2
max_seconds: 55
