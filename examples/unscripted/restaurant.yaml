name: table-for-two
facts: {name: Laura Bennett, phone: 312 555 0147, date: Friday, time: 7 PM, party_size: 2}
replies:
  - {when: asks about allergies or dietary needs, say: "No allergies."}
goals:
  - say: I'd like to reserve a table.
  - say: That's all, thanks. Goodbye.
---
name: birthday-dinner
facts: {full_name: Omar Haddad, mobile: 646 555 0112, day: March 14th, time: "6:30 PM", guests: 8}
replies:
  - {when: asks if it is a special occasion, say: "It's my mother's birthday."}
  - {when: asks where we want to sit, say: "Somewhere quiet, please."}
goals:
  - say: Hi, I want to book dinner for a big group.
  - say: Can we bring our own cake?
  - say: Great, see you then. Bye.
---
name: all-in-one-breath
facts: {name: Grace Kim, phone_number: 206 555 0190, reservation_date: tomorrow, reservation_time: noon, people: 4}
replies:
  - {when: asks about indoor or outdoor seating, say: "Outside, if you can."}
goals:
  - say: Can I get a table for four tomorrow at noon?
  - say: Thank you, goodbye.
---
name: needs-a-high-chair
facts: {name: Peter Novak, contact: 503 555 0166, when: Saturday at 5 PM, number_of_people: 3}
replies:
  - {when: asks about special requests, say: "We need a high chair."}
goals:
  - say: I'm calling to make a reservation.
  - say: Do you have parking?
  - say: That will be all. Goodbye.
---
name: business-lunch
facts: {first_name: Nina, last_name: Rossi, email: nina.rossi@example.com, phone: 917 555 0128, date: June 3rd, time: 1 PM, party: 6}
replies:
  - {when: asks for a card or a deposit, say: "I'd rather pay on the day."}
goals:
  - say: I need to book a business lunch.
  - say: Perfect, have a good day. Goodbye.
