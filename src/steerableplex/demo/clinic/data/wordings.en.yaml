# Everything that the clinic says, model-written, in five styles: a plain receptionist, an eager LLM agent,
# a formal automated line, a casual front desk, and a British practice.
# They measure the caller on sentences that it has not seen, so never tune a reader on them.

menu:
  - For billing, press one. For appointments, press two. For prescriptions, press three.
  - Welcome to Maple Dental! Press one for our opening hours, two if you have a question about a bill, or three to book an appointment.
  - Main menu. To schedule or change an appointment, press one. To request medical records, press two. For all other inquiries, press zero.
  - Hit one for emergencies, two for billing, three for the pharmacy, and four for appointments.
  - If you're ringing about test results, please dial one. If you'd like to make an appointment, dial two. Otherwise, dial nine.
appointments_key: ["2", "3", "1", "4", "2"]
wrong_key:
  - Sorry, that line is closed today.
  - Oops, I can't connect you there right now.
  - That selection is unavailable.
  - Nobody's on that one today.
  - I'm afraid that department is shut.

greeting:
  - Maple Dental. How can I help you?
  - Hi there, my name is Ava, the virtual assistant at Maple Dental! What can I do for you today?
  - You have reached Maple Dental. Please state the reason for your call.
  - Maple Dental, this is Jo. What do you need?
  - Good morning, Maple Dental Surgery, Helen speaking. What are you ringing about?
ask_request:
  - What would you like to book?
  - What kind of visit can I set up for you?
  - Please state the service that you require.
  - What are you coming in for?
  - What sort of appointment were you after?

ask_name:
  - Can I have your name, please?
  - Happy to help with that! Who do I have the pleasure of speaking with?
  - Please state your first and last name.
  - Sure. Who's this for?
  - Lovely. And what name shall I put it under?
ask_last_name:
  - What is your last name?
  - Absolutely! Could you share just your last name so I can pull up your chart?
  - Please state your family name only.
  - Okay. Last name?
  - Might I take your surname?
ask_spelling:
  - Could you spell your last name?
  - I want to get that exactly right. Would you mind spelling it out for me?
  - Please say your last name one letter at a time.
  - How's that spelled?
  - And how do you write the surname, letter by letter?
ask_been_before:
  - Have you been here before?
  - Quick question, are you already a patient with us?
  - Are you an existing patient? Please answer yes or no.
  - Ever been in to see us?
  - Have we seen you at the practice previously?

ask_when:
  - What day and time would you like?
  - Great! When would work best for you?
  - Please state your preferred day and time.
  - When do you want to come in?
  - And when would suit you?
ask_time:
  - At what time?
  - Got it! And what time of day works for you?
  - Please state the time of the appointment.
  - What time, though?
  - And what sort of time were you thinking?
ask_day_again:
  - Sorry, which day was that?
  - Apologies, you cut out for a second there. What day did you want?
  - The day was not recognized. Please say the day of the week again.
  - Hang on, you said what day?
  - Forgive me, I missed the day. When was it you wanted?
offer:
  - I have {first} or {second}. Which would you like?
  - Good news, I found two openings! There's {second}, and there's also {first}. Which one works better for you?
  - The available appointments are {first}, and {second}. Please state your choice.
  - I can do {second} or {first}. Got a preference?
  - Would you rather come on {first}, or on {second}?

ask_phone:
  - What is your phone number?
  - And what's the best number to reach you on?
  - Please provide a ten digit callback number.
  - Got a cell we can text?
  - Could I take a contact telephone number?
read_back:
  - I have {number}. Is that correct?
  - Let me just read that back to you, {number}. Did I get that right?
  - You said {number}. Please confirm.
  - So that's {number}, yeah?
  - I've put down {number}. Have I got that down properly?
corrected:
  - Thank you, I have corrected it.
  - Thanks for catching that, it's all fixed now!
  - The number has been updated.
  - My bad, fixed it.
  - So sorry, I've put that right.
ask_last_four:
  - What are the last four digits of your phone number?
  - Just to verify it's you, could you give me the last four of the phone number we have on file?
  - For security, state the final four digits of your telephone number.
  - What four digits does your phone number end in?
  - May I just check the last four figures of your mobile?
ask_code:
  - What is your referral code?
  - Do you have your referral code handy? Go ahead and read it out whenever you're ready.
  - Please say the six character code on your referral.
  - I need the code off your referral.
  - There should be a reference on your referral letter. Could you read it to me?
ask_key_in:
  - Please enter your member number, followed by the pound key.
  - To keep things secure, go ahead and type your member number on your keypad, then hit pound.
  - Using your touch tone keypad, key in your six digit membership number.
  - Punch in your member ID for me, then pound.
  - Would you tap your membership number into your phone, and finish with the hash key?
ask_insurance:
  - Which insurance do you have?
  - Almost done! Who's your dental insurance provider?
  - Please name the insurance plan that will cover this visit.
  - Who are we billing, you or your insurance?
  - And will that be through an insurer, or are you paying privately?
upsell:
  - Would you like to add teeth whitening for forty dollars?
  - By the way, we're running an amazing special on whitening this month! Want me to add that on?
  - You are eligible for a discounted whitening treatment. Do you wish to include it?
  - Feel like throwing in a whitening too?
  - Can I tempt you with a spot of whitening while you're here?

hold:
  - One moment, please.
  - Bear with me while I pull up the calendar!
  - Please remain on the line while your request is processed.
  - Give me a sec, I need to go look.
  - I'll just pop you on hold while I check the diary.
back:
  - Thank you for waiting.
  - Okay, I'm back, and I really appreciate your patience!
  - Processing is complete.
  - All right, found it.
  - So sorry to have kept you.
transfer:
  - Let me transfer you to scheduling.
  - I'm going to connect you with a teammate who can get that booked for you!
  - Your call is being forwarded to the appointments department.
  - That's Sam's job, I'll send you over.
  - I'll put you through to my colleague.
second_greeting:
  - Scheduling, this is Maria. How can I help?
  - Hey, thanks for holding, you've got Riley on the booking team! What brings you to us today?
  - Appointments department. Please describe what you need.
  - Sam here. What's up?
  - Hello, bookings, Margaret speaking. What can I do for you?

checking:
  - Let me see. That time is free.
  - Perfect. That slot is wide open!
  - Thank you. The requested time is available.
  - Okay. Yep, that's open.
  - Right you are. We can fit you in then.
confirmation:
  - Your {service} is booked for {day} at {time}.
  - You're all set for a {service} on {day} at {time}!
  - A {service} has been scheduled for {day} at {time}.
  - Got you down for a {service}, {day} at {time}.
  - That's your {service} in the diary for {day} at {time}.
anything_else:
  - Is there anything else?
  - Is there anything more I can help you with today?
  - Do you require further assistance?
  - Need anything else?
  - Will that be all for today?
goodbye:
  - Thank you for calling. Goodbye.
  - Thanks so much, and have a wonderful day!
  - This concludes your call. Goodbye.
  - Cool, take care.
  - Cheerio, then. Bye for now.

not_understood:
  - Sorry, I did not get that.
  - Hmm, I didn't quite catch that.
  - Your response was not recognized.
  - Missed that, sorry.
  - I do beg your pardon.
not_heard:
  - I did not hear anything.
  - It sounds like I may have lost you for a second.
  - No response was detected.
  - Didn't hear you there.
  - The line's gone rather quiet.
still_here:
  - Yes, I am here.
  - Yep, I'm right here with you!
  - The line is still connected.
  - Still here.
  - Yes, I haven't gone anywhere.
only_bookings:
  - I can only help with booking today.
  - I wish I could help with that, but I only handle new appointments.
  - That request is not supported on this line.
  - Can't do that from here, sorry.
  - I'm afraid I only look after the diary.
giving_up:
  - I cannot book without that. Please call again. Goodbye.
  - I'm so sorry, but I can't finish the booking without it. Feel free to call back anytime. Bye!
  - The booking cannot be completed. Goodbye.
  - Can't book you without it. Call us back. Bye.
  - I'm afraid I can't go any further without it. Do ring again. Goodbye.
