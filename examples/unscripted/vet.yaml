name: puppy-shots
facts: {owner_name: Emma Clarke, pet_name: Biscuit, species: dog, new_client: yes, preferred_day: Tuesday, preferred_time: 9 AM}
replies:
  - {when: asks how old the pet is, say: "He's twelve weeks old."}
goals:
  - say: My puppy needs his vaccinations.
  - say: Thank you so much. Goodbye.
---
name: limping-cat
facts: {name: David Okafor, pet: Luna, animal: cat, been_before: yes, day: tomorrow, time: 2 PM}
replies:
  - {when: asks about the symptoms, say: "She has been limping since Sunday."}
  - {when: asks if it is an emergency, say: "No, she is eating normally."}
goals:
  - say: I'd like to bring my cat in to see the vet.
  - say: That's all, goodbye.
---
name: annual-checkup
facts: {my_name: Sofia Marin, dog_name: Rocky, breed: beagle, phone: 720 555 0153, returning_customer: yes, availability: Thursday afternoon}
replies:
  - {when: asks which vet I want, say: "Whoever is free."}
goals:
  - say: It's time for my dog's annual checkup.
  - say: What does the checkup cost?
  - say: Okay, thanks. Bye.
---
name: rabbit-teeth
facts: {name: Henry Walsh, pet_name: Clover, pet_type: rabbit, first_visit: yes, appointment: Friday at 2 PM}
replies:
  - {when: asks the reason for the visit, say: "Her teeth need trimming."}
goals:
  - say: Do you see rabbits?
  - say: I'd like to make an appointment.
  - say: Thanks for your help. Goodbye.
---
name: follow-up
facts: {owner: Julia Stein, patient: Max, kind_of_pet: dog, existing_client: yes, date: October 6th, email: julia@example.com}
replies:
  - {when: asks about medication, say: "He finished his antibiotics."}
goals:
  - say: I need a follow-up visit after my dog's surgery.
  - say: That will be all, goodbye.
