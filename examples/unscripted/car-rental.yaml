name: weekend-car
facts: {name: Tom Baxter, pickup_city: Denver, pickup_date: May 2nd, return_date: May 5th, car_type: compact}
replies:
  - {when: offers insurance, say: "No, my credit card covers that."}
goals:
  - say: I'd like to rent a car.
  - say: That's everything, thank you. Goodbye.
---
name: family-suv
facts: {driver: Maria Lopez, location: Orlando airport, from: July 10th, until: July 17th, vehicle: SUV, age: 41}
replies:
  - {when: asks about extras, say: "One child seat, please."}
  - {when: offers insurance, say: "Yes, add the insurance."}
goals:
  - say: Hello, I need a car for a family vacation.
  - say: Is mileage unlimited?
  - say: Okay, thanks a lot. Bye.
---
name: loyal-member
facts: {name: Kevin Shah, member_id: RR4821, city: Boston, start_date: Monday, end_date: Wednesday, car: sedan}
replies:
  - {when: asks how I will pay, say: "Use the card on file."}
goals:
  - say: I need a sedan in Boston from Monday to Wednesday.
  - say: Thanks, goodbye.
---
name: moving-van
facts: {customer_name: Alice Wright, phone: 480 555 0171, pickup: Phoenix, date: Saturday, days: 2, size: a large van}
replies:
  - {when: asks where the car will be returned, say: "The same place."}
goals:
  - say: Do you have a van that I could rent?
  - say: How much will that cost?
  - say: That's all I need. Goodbye.
---
name: one-way
facts: {name: Ben Carter, pickup_location: Seattle, dropoff_location: Portland, pickup_day: April 8th, dropoff_day: April 9th, car_class: economy}
replies:
  - {when: asks about a driver's license, say: "I have a valid Washington license."}
goals:
  - say: I want to book a one way rental.
  - say: Wonderful. Goodbye.
