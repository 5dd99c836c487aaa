# What the clinic has on file, and the patterns with which it understands a caller. See records.py.
patients:
  - {name: Dana Ortiz, phone: "4155550134", referral_code: 7RADOP}
  - {name: Sarah Miller, phone: "2125550167", referral_code: K42MUX}
  - {name: James Chen, phone: "3125550189", referral_code: B9TEWL}
  - {name: Priya Patel, phone: "6175550122", referral_code: H3GINS}
  - {name: Marcus Webb, phone: "5035550175", referral_code: 5FYLCA}
services: [cleaning, checkup, filling, consultation]
days: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday]
openings: [{day: Tuesday, time: "3"}, {day: Thursday, time: "10"}]
slot: "{day} at {time}"
insurers: [Delta Dental, Aetna, Cigna, MetLife, Blue Cross, Humana, Medicaid]
phone_groups: [[1, 1, 1], [1, 1, 1], [1, 1, 1, 1]]
voice: linda
vocabulary: Dental clinic. Book a cleaning, checkup, filling, consultation. Spelled S-M-I-T-H. Yes. No.
fillers: [uh, huh, um, hmm, mm, mhm, ah, oh, okay, thank, thanks, you]
farewell: '\b(bye|goodbye|that (is|will be) (all|everything|it)|nothing else)\b'
unsure: '\b(not sure|not know|no idea|still (t?here|on))\b'
still_there: '\b(you still there|you there|anyone there)\b'
agrees: '^(\w+ )?(yes|yeah|yep|yup|sure|correct|(that is )?right|i have(?! not)|i am$)\b'
declines: '^(no|know|now$|nope|nah|never)\b|\b(wrong|incorrect|no thanks?|not (correct|right))\b'
self_pay: '\b(my ?self|out of pocket|privately|cash|no insurance|not have (any )?insurance)\b'
time: '(?<!\S)(?P<hour>1[0-2]|[1-9])(?:[:-]?(?P<minute>[0-5][05]))?(?!\S)'
no_time: '(?i)\b(first|third|\d+(st|nd|rd|th))\b'
name: "\\b(?i:name is|name's|this is|it's|i'm) ([A-Z][\\w'-]+(?: [A-Z][\\w'-]+)*)"
as_in: "(?i)(?:\\b\\w+\\W+)?\\b(?:as in|as an|is in|as and|isn't|asin)\\W+(\\w)[\\w-]*"
zed: '(?<=\b[A-Z])\W+(?i:zed|zee|said)\b'
