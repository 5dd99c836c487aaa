name: leaking-sink
facts: {name: Rachel Green, address: 42 Maple Street, zip: "94110", phone: 415 555 0181, time_of_day: morning}
replies:
  - {when: asks what the problem is, say: "The kitchen sink is leaking."}
goals:
  - say: I need a plumber, please.
  - say: Thank you. Goodbye.
---
name: no-hot-water
facts: {customer: Victor Alvarez, street_address: 918 Oak Avenue, postal_code: "60614", callback: 773 555 0139, problem: a broken water heater, window: afternoon}
replies:
  - {when: mentions the call-out fee, say: "That's fine."}
goals:
  - say: We have no hot water. Can you send someone?
  - say: That's all, thanks. Bye.
---
name: blocked-toilet
facts: {name: Chloe Martin, address: "7 Harbor Road, apartment 3", zip_code: "02139", cell: 617 555 0104, preferred_time: tomorrow morning}
replies:
  - {when: asks if it is an emergency, say: "It can wait until tomorrow."}
  - {when: asks if I own or rent, say: "I rent."}
goals:
  - say: My toilet is blocked.
  - say: How much do you charge?
  - say: All right, goodbye.
---
name: install-dishwasher
facts: {full_name: Sam Fischer, where: 230 Pine Lane, zipcode: "98103", phone_number: 206 555 0177, job: installing a dishwasher, day: Wednesday afternoon}
replies:
  - {when: asks if someone will be home, say: "Yes, I work from home."}
goals:
  - say: I'd like to schedule an installation.
  - say: Great, that's everything. Goodbye.
---
name: landlord
facts: {name: Anita Desai, property_address: 15 Elm Court, zip: "30307", best_number: 404 555 0162, issue: low water pressure, slot: morning}
replies:
  - {when: asks how the plumber will get in, say: "The tenant will open the door."}
goals:
  - say: I'm a landlord, and one of my units has low water pressure.
  - say: Can you email me the invoice?
  - say: Thanks very much. Goodbye.
